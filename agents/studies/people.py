"""People's games beside the agents'. Every result comes from playing their actions again."""

import copy
import functools
import itertools
import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from PIL import Image

from jb_agents.studies.inbox import Inbox
from jb_agents.studies.pictures import picture
from jb_agents.studies.plots import spearman
from jb_agents.studies.prepared_level import PreparedLevel
from jb_env.core.engine import Engine
from jb_env.core.settings import EnvSettings, check_settings
from jb_env.gamekit.common_options import FRAME_SKIP
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools import hand_play_of
from jb_env.gamekit.tools.analysis import Marks, Ticks
from jb_env.gamekit.tools.places import Failure
from jb_env.gamekit.tools.sheet import INK, MARGIN, PAGE
from jb_env.graphics.font import write
from jb_env.graphics.pixels import to_rgb
from jb_env.recording.games_file import Attempt
from jb_env.recording.replay import rule_options
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.stats import wilson

_CAPTION = 48  # pixels above each half of a map
_DIVIDER = (70, 80, 105)


class People:
    """The games that people played on a shared page, as `Study.people` has them.

    Attributes:
        ranking: A dict for each person, the best first: place, name, finished (a number of
            levels), best (the sum of her best result on each level), games and taken_over.
        ranked_by: Whether a result is a "time" in seconds, a "score" or a "return".
        games: A dict for each game: name, level, seed, finished, success, result, return, steps,
            failures and taken_over. One that was taken over counts nowhere else.
        prediction: How well hardness ordered the levels by people's losses: spearman, pairs,
            pairs_right, and a summary in words.
        left_out: A dict for each file that was left out, whole or in part: file and reason.

    Example:
        >>> people = jb_agents.study("JB-Ice-v0", [], effort=0.1).people  # None without replays
    """

    def __init__(self, inbox: Inbox, levels: Sequence[PreparedLevel]) -> None:
        self._levels, game = levels, levels[0].game
        self._lives = game.settings.get("lives") or math.inf
        # A turn-based game's actions do not tell how long they took.
        self.ranked_by = hand_play_of(game).ranks_by if game.ticks_per_second else "return"
        self.games: list[dict[str, Any]] = []
        self._failures: defaultdict[int, list[Failure]] = defaultdict(list)
        self.prediction: dict[str, Any] = {}
        for path, name, attempts in inbox.by_person():
            try:
                results = list(map(self._play, attempts))
            except FormatError as error:
                inbox.leave_out(path, error)
                continue
            for reason, count in Counter(each for each in results if isinstance(each, str)).items():
                share = "all" if count == len(results) else count
                inbox.leave_out(path, f"{share} of its games, {reason}")
            for row, failures in (each for each in results if not isinstance(each, str)):
                self.games.append({"name": name, **row})
                self._failures[row["level_index"]] += failures
        self.left_out = sorted(inbox.left_out, key=lambda each: each["file"])
        reasons = [f"{each['file']}: {each['reason']}" for each in self.left_out]
        if not (own := [each for each in self.games if not each["taken_over"]]):
            cause = reasons[0] if reasons else "all were taken over from a recording"
            raise UserError(f"none of the games counts ({cause})")
        if reasons:
            warnings.warn("\n  ".join(["these were left out:", *reasons]), stacklevel=3)
        self._own = own
        self.ranking = self._rank()

    @classmethod
    def alone(cls, inbox: Inbox, settings: EnvSettings) -> "People":
        """For games on no single level, so that there is no hardness and no map."""
        game, label = settings.game, copy.copy(settings.game.levels[0])
        label.name = "all in a row" if game.levels[1:] else label.name
        options = {"level": game.levels} if settings.has_users_level else {}
        return cls(
            inbox, [PreparedLevel(label, settings.entry.env_id, options, game, cast(Any, None))]
        )

    @property
    def win_rule(self) -> str:
        limits = {1: " without a failure", math.inf: ""}
        limit = limits.get(self._lives, f" with fewer than {self._lives} failures")
        return f"A win is a level finished{limit}. Each player has the same weight."

    def _play(self, attempt: Attempt) -> tuple[dict[str, Any], list[Failure]] | str:
        """The game's row and its failures, or the reason why it is no game of this study."""
        engine = attempt.engine()
        game = engine.game
        courses = ([each.level] if each.analyst else each.game.levels for each in self._levels)
        found = [at for at, levels in enumerate(courses) if levels == game.levels]
        if not found or type(game) is not type(self._levels[0].game):
            names = brief(", ".join(level.name for level in game.levels))
            if game.levels[1:] and type(game) is type(self._levels[0].game):
                return f"played on {names} in a row, which `difficulty -O level_order=run` ranks"
            return f"played on another level, {names}"
        prepared = self._levels[found[0]]
        if changed := _other_rules(engine, prepared):
            return f"played under other rules, {changed}"
        analyst, states, failures, lost = prepared.analyst, engine.states, [], 0
        before, ticks_per_step = states.copy()[0], FRAME_SKIP if game.ticks_per_second else 1
        for steps, _ in enumerate(attempt.play(engine), 1):
            after = states.copy()[0]
            if (
                analyst
                and lost < (lost := int(analyst.lives_lost(states)[0]))
                and not attempt.before
            ):
                ticks: Ticks = functools.partial(list, (before, after))
                failure = analyst.failure(prepared.level, before, after, ticks)
                details = {"step": steps // ticks_per_step, **failure.details}
                failures.append(failure._replace(details=details))
            before = after
        total = float(engine.returns[0, 0])
        finished = bool(states["outcome"][0] == Outcome.CLEARED)
        player = hand_play_of(game)(engine.level(0))
        return {
            "level": prepared.level.name,
            "level_index": found[0],
            "seed": attempt.replay.seed,
            "finished": finished,
            "success": finished and lost < self._lives,
            "result": total if self.ranked_by == "return" else player.result(states[0], 0),
            "return": total,
            "steps": len(attempt.replay.actions),
            "failures": lost,
            "taken_over": bool(attempt.before),
        }, failures

    def _rank(self) -> list[dict[str, Any]]:
        """By the levels finished, the best results, the best returns, and then the fewest games."""
        sign, keyed = 1 if self.ranked_by == "time" else -1, []
        for name in dict.fromkeys(each["name"] for each in self.games):
            levels = _grouped([each for each in self._own if each["name"] == name], "level_index")
            results = [
                [sign * g["result"] for g in own if g["result"] is not None] for own in levels
            ]
            best = sum(min(each) for each in results if each)
            row = {
                "name": name,
                "finished": sum(any(game["finished"] for game in own) for own in levels),
                "best": sign * best if any(results) else None,
                "games": sum(map(len, levels)),
                "taken_over": sum(g["taken_over"] for g in self.games if g["name"] == name),
            }
            returns = sum(max(game["return"] for game in own) for own in levels)
            key = not levels, -row["finished"], round(best, 6), -round(returns, 6), row["games"]
            keyed.append((key, row))
        keyed.sort(key=lambda pair: (pair[0], pair[1]["name"]))
        keys = [key for key, _ in keyed]
        return [{"place": keys.index(key) + 1, **row} for key, row in keyed]

    def win_rates(self) -> list[dict[str, Any]]:
        """A dict for each level. One person's games are alike, so the interval counts people."""
        rows = []
        for index, prepared in enumerate(self._levels):
            players = _grouped([each for each in self._own if each["level_index"] == index], "name")
            shares = [np.mean([game["success"] for game in own]) for own in players]
            rate = wilson(sum(shares), len(shares)) if shares else (None,) * 3
            row = dict(zip(("people_win_rate", "people_low", "people_high"), rate, strict=True))
            rows.append({"name": prepared.level.name, "people": len(players), **row})
        return rows

    def join(self, rows: Sequence[dict[str, Any]]) -> None:
        """Add the win rates to the rows of a study's levels, and compare them with the hardness."""
        for row, own in zip(rows, self.win_rates(), strict=True):
            row |= own
        self.prediction = _prediction([row for row in rows if row["people"]])

    def map(self, index: int, agent: str, agents_half: Image.Image) -> Image.Image:
        prepared = self._levels[index]
        own = picture(prepared, Marks(self._failures[index]))
        height, width = max(len(own), agents_half.height), own.shape[1]
        page = np.full((_CAPTION + height, 2 * width), PAGE, np.uint32)
        games = sum(each["level_index"] == index for each in self._own)
        write(page, f"Players, in {games} game{'s' * (games != 1)}", MARGIN, 20, INK, 3)
        write(page, agent, width + MARGIN, 20, INK, 3)
        sheet = Image.fromarray(to_rgb(page))
        sheet.paste(Image.fromarray(own), (0, _CAPTION))
        sheet.paste(agents_half, (width, _CAPTION))
        sheet.paste(_DIVIDER, (width - 1, 0, width + 1, sheet.height))
        return sheet

    def to_json(self) -> dict[str, Any]:
        """The attributes, as a dict that JSON can hold."""
        names = ("ranking", "ranked_by", "games", "prediction", "left_out")
        return {name: getattr(self, name) for name in names}


def _grouped(games: Sequence[dict[str, Any]], key: str) -> list[list[dict[str, Any]]]:
    ordered = sorted(games, key=lambda game: game[key])
    return [list(group) for _, group in itertools.groupby(ordered, lambda game: game[key])]


def _other_rules(engine: Engine, prepared: PreparedLevel) -> str:
    """The options in which a page's game differs from the study's, if the kernels would notice."""
    game, theirs, ours = engine.game, engine.settings.options, prepared.game.settings
    free = {*game.interface_options, *hand_play_of(game).options, "frame_skip", "sticky_actions"}
    if (theirs.get("lives") or math.inf) >= (ours.get("lives") or math.inf):
        free.add("lives")  # People may play on where an agent's episode ends.
    names = rule_options(engine.settings.entry)
    expected = {name: (theirs if name in free else ours)[name] for name in names}
    level = {name: value for name, value in prepared.options.items() if name == "level"}
    settings = check_settings(prepared.env_id, expected | level)
    changed = (f"{name}={theirs[name]!r}" for name in names if theirs[name] != expected[name])
    return "" if settings.game.config() == game.config() else ", ".join(changed)


def _prediction(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    hardness, losses = [row["hardness"] for row in rows], [1 - r["people_win_rate"] for r in rows]
    pairs = itertools.combinations(zip(hardness, losses, strict=True), 2)
    agreements = [(a - b) * (x - y) > 0 for (a, x), (b, y) in pairs if x != y]
    correlation = spearman(hardness, losses)
    summary = (
        f"Of the {len(agreements)} pairs of levels that players found unequally hard, hardness "
        f"puts {sum(agreements)} in the same order"
    )
    summary += "." if math.isnan(correlation) else f" (Spearman's correlation: {correlation:.2f})."
    if not agreements:
        summary = (
            f"Players lost {np.mean(losses):.0%} of their games, at a hardness of "
            f"{np.mean(hardness):.2f}. Hardness puts levels in order, so it takes several, which "
            f"players find unequally hard, to tell how well it predicts them."
        )
    return {
        "spearman": None if math.isnan(correlation) else correlation,
        "pairs": len(agreements),
        "pairs_right": sum(agreements),
        "summary": summary,
    }
