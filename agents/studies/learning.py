"""The short trainings that a study does for itself: a panel's players, and practice on a level."""

import hashlib
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, cast

import gymnasium
import numpy as np

from jb_agents.networks.network import Network
from jb_agents.recipes.choosing import shipped_recipes
from jb_agents.studies.episodes import any_actions, seeds_for, wins
from jb_agents.studies.players import StudyAgent, play_agent
from jb_agents.studies.prepared_level import PreparedLevel
from jb_agents.training.plan import Plan
from jb_agents.training.runner import Runner, open_runner
from jb_env.core.make import make_vec
from jb_env.core.playing.batch import batch_of
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.level import NoLevel, SeedLevel
from jb_env.gamekit.registry import Entry
from jb_env.util.progress import progress_bar
from jb_env.util.stats import wilson

_Player: TypeAlias = tuple[int, dict[str, Any]]  # the steps and the settings of its training


def _players(net_arch: list[int], millions: Sequence[float], **settings: Any) -> list[_Player]:
    return [(int(each * 1e6), {"net_arch": net_arch, **settings}) for each in millions]


# Unequal players tell easy levels apart as well as hard ones. Careful and reckless ones fail
# in different places.
PLAYERS = {
    "jumpyball": _players([48, 48], (2, 3, 5, 7)) + _players([48, 48], (2, 3, 4, 5), caution=0),
    "mario_bros": _players([48, 48], (3, 4, 5, 6)),
    "megamania": _players([48, 48], (0.5, 1, 1.5, 2)),
    "minesweeper": _players([8] * 6, (0.3, 0.4, 0.5, 0.6)),
    "any": _players([64, 64], (1, 2)) + _players([64, 64], (1, 1.5), caution=0),
}
POOL = 400  # generated levels, at all difficulties
_FIRST_SEED = 7_000_000  # of those levels, and of the trainings
_MASTERY, _TRIAL_GAMES, _TRIALS = 0.9, 40, 25
_GRID = {"obs_type": "grid", "frame_stack": 1}


def _learn(
    prepared: PreparedLevel,
    options: Mapping[str, Any],
    steps: int | None,
    purpose: str = "",
    **arguments: Any,
) -> Iterator[tuple[Runner, int]]:
    """The fast learner and its budget, after each update. Nothing is written to disk."""
    names = (f"fast/{prepared.game.name}{ending}" for ending in (purpose, ""))
    arguments |= {"learner": "fast", "recipe": next(filter(shipped_recipes().get, names), None)}
    plan = Plan.of(prepared.env_id, steps, options, **arguments)
    with warnings.catch_warnings():  # A player that practises keeps its own layers, as intended.
        warnings.filterwarnings("ignore", ".* in place of the recipe's")
        run = plan.new_run()
    with open_runner(run, plan.context) as runner:
        while runner.steps < run.recipe.steps:
            runner.update(run.recipe.steps)
            yield runner, run.recipe.steps


def _training_options(
    prepared: PreparedLevel, rules: Mapping[str, Any], seeds: range
) -> dict[str, Any]:
    game, options = prepared.game, {**rules, **_GRID}
    if game.level_type is NoLevel:
        return options | {k: v for k, v in prepared.options.items() if k == "max_episode_steps"}
    if game.name == "minesweeper":  # Its random boards are better than any pool.
        return options
    generator = game.generator()
    options["level"] = [generator.make(seed, at / len(seeds)) for at, seed in enumerate(seeds)]
    return options | ({"level_order": "random"} if game.levels_form_run else {})


def fingerprint(prepared: PreparedLevel, rules: Mapping[str, Any]) -> str:
    """A digest of random play, which changes with the rules but not with a comment or a name."""
    digest, rng = hashlib.sha256(repr(rules).encode()), np.random.default_rng(0)
    envs = make_vec(prepared.env_id, 32, **_training_options(prepared, rules, range(4)))
    batch = batch_of(envs)
    envs.reset(seed=0)
    for _ in range(200):
        for part in envs.step(any_actions(batch, np.arange(32), rng.random(32)))[:4]:
            digest.update(np.asarray(part).tobytes())
    return digest.hexdigest()[:12]


def train_players(
    prepared: PreparedLevel, rules: Mapping[str, Any], *, progress: bool
) -> list[Network]:
    players, networks, done = PLAYERS.get(prepared.game.name, PLAYERS["any"]), [], 0
    total = sum(steps for steps, _ in players)
    with progress_bar("Training a panel", total, shown=progress) as report:
        for number, (steps, settings) in enumerate(players):
            seed = _FIRST_SEED + number * POOL
            options = _training_options(prepared, rules, range(seed, seed + POOL))
            for runner, _ in _learn(
                prepared, options, steps, "_panel", seed=seed, settings=settings
            ):
                report(done + runner.steps)
                if runner.steps >= steps:
                    networks.append(runner.agent())
            done += steps
    return networks


class _OneSeed(gymnasium.vector.VectorWrapper):
    """Every episode is a seed's level. The env restarts in the step after an episode's end."""

    def __init__(self, envs: Any, seed: int) -> None:
        super().__init__(envs)
        self._options, self._ended = {"level_seed": seed}, np.zeros(envs.num_envs, bool)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        self._ended[:] = False
        return self.env.reset(seed=seed, options=self._options)

    def step(self, actions: Any) -> Any:
        obs, rewards, terminated, truncated, info = self.env.step(actions)
        restarted, self._ended = self._ended, terminated | truncated
        if restarted.any():
            obs, firsts = self.env.reset(options={**self._options, "reset_mask": restarted})
            for name in info.keys() & firsts.keys():
                info[name][restarted] = firsts[name][restarted]
        return obs, rewards, terminated, truncated, info


def practise(
    prepared: PreparedLevel,
    entry: Entry | None,
    player: StudyAgent,
    steps: int | None,
    seed: int,
    episodes: int,
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Train a network on one level until it has mastered it, or its steps are used up.

    This yields the percentage that is done, and with the last of them the results.
    """
    level, trials = prepared.level, 0
    options = {k: v for k, v in prepared.options.items() if k not in OBSERVATION_NAMES}
    options |= player.options
    player = player._replace(options={k: v for k, v in options.items() if k != "level"})
    wrappers = [lambda envs: _OneSeed(envs, level.seed)] if isinstance(level, SeedLevel) else []

    def has_mastered() -> bool:
        seeds = seeds_for(seed, f"trial {trials}", _TRIAL_GAMES)
        return wins(play_agent(player, level, seeds, True, entry)) >= _MASTERY * _TRIAL_GAMES

    mastered = 0 if has_mastered() else None
    with tempfile.TemporaryDirectory() as folder:
        cast(Network, player.agent).save(start := Path(folder, "player.npz"))
        how: dict[str, Any] = {"seed": seed % 2**32, "wrappers": wrappers, "start_from": start}
        for runner, total in _learn(prepared, options, steps, **how) if mastered is None else ():
            yield 100 * runner.steps // total, {}
            # Trials are frequent at first, as easy levels take few steps.
            if runner.steps >= total * min((trials + 1) / _TRIALS, 1) ** 2:
                player, trials = player._replace(agent=runner.agent()), trials + 1
                if has_mastered():
                    mastered = runner.steps
                    break
    games = play_agent(player, level, seeds_for(seed, "play", episodes), True, entry)
    keys = ("practised_win_rate", "practised_low", "practised_high")
    rates = dict(zip(keys, wilson(wins(games), episodes), strict=True))
    yield 100, {"practice_steps": mastered, **rates}
