"""The test sets, and how an agent is scored on them."""

import functools
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import jb_env
from jb_agents.evaluation import TEST_SEED, Evaluation, evaluate
from jb_agents.gauntlet.picture import draw_families
from jb_agents.policies.loading import AgentLike, load, trained_options
from jb_env.core.settings import recorded
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.level import gather, shipped
from jb_env.gamekit.registry import lookup
from jb_env.util.errors import brief
from jb_env.util.options import refuse_unknown
from jb_env.util.progress import progress_bar
from jb_env.util.stats import Estimate, estimate, over_levels

ENV_ID = "JB-Gauntlet-v0"
UNSEEN_SEEDS = range(2**40, 2**40 + 500)  # Training draws its seeds from below 2**31.
_UNSEEN_EPISODES, _TRANSFER_EPISODES, _WORST_EPISODES = 4, 10, 10  # a level
_WORST_LEVELS = len(UNSEEN_SEEDS) // 10
_SECOND_SEED = TEST_SEED + 500_000
_ENVS = 200
_LEGEND = """\
unseen    {unseen} generated levels that no training draws
worst     the {worst} of those that the agent finished least, played again
transfer  {transfer} designed levels; below it, each of their families
"Success" is the share of episodes that reach the finish, and "finish" is their mean time.
Both intervals are 95%. The first holds for these very levels, and the second for other levels of
their kind. Neither holds for a method: for that, compare several training seeds."""


@functools.cache
def transfer_levels() -> list[Any]:
    """Named family-number-theme."""
    return gather(lookup(ENV_ID).game.level_type, shipped("gauntlet"))


class GauntletResult(Mapping[str, Evaluation]):
    """An Evaluation each for "unseen", "worst" (its hardest tenth, played again) and "transfer".

    `conditions` has the env's "id" and "options", and as "trained_with" those options of a run
    that the benchmark did not use.
    """

    def __init__(self, parts: Mapping[str, Evaluation], conditions: dict[str, Any]) -> None:
        self._parts, self.conditions = dict(parts), conditions

    def __getitem__(self, name: str) -> Evaluation:
        return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    @property
    def families(self) -> dict[str, Evaluation]:
        """The transfer episodes, by the family of their level."""
        episodes: dict[str, list[dict[str, Any]]] = {}
        for episode in self["transfer"].episodes:
            family = transfer_levels()[episode["level"]].name.partition("-")[0]
            episodes.setdefault(family, []).append(episode)
        return {family: Evaluation(each) for family, each in episodes.items()}

    def to_json(self) -> dict[str, Any]:
        """Each part's and family's success and mean seconds to finish, and the conditions.

        The interval of "success" holds for these very levels. A part also has one over the levels.
        """
        parts = {
            name: _summary(each) | {"success_over_levels": _over_levels(each)._asdict()}
            for name, each in self.items()
        }
        families = {name: _summary(each) for name, each in self.families.items()}
        return parts | {"families": families, "conditions": self.conditions}

    def picture(self) -> Any:
        """A PIL image: a level of each family beside the success in it."""
        rates = {name: _success(each) for name, each in self.families.items()}
        samples = {level.name.partition("-")[0]: level.tiles for level in transfer_levels()[2::5]}
        return draw_families(rates, samples)

    def __repr__(self) -> str:
        lines = [f"{'':12}{'success':>8}  {'on these levels':17}{'over levels':14}{'finish, s':>9}"]
        parts = [*self.items(), *((f"  {name}", each) for name, each in self.families.items())]
        for name, part in parts:
            rate, seconds = _success(part), _summary(part)["finish_seconds"]
            wider = _span(_over_levels(part)) if name in self else ""  # A family has too few.
            time = "-" if seconds is None else f"{seconds:.1f}"
            lines.append(f"{name:12}{rate.mean:8.1%}  {_span(rate):17}{wider:14}{time:>9}")
        counts = {name: len({x["level"] for x in each.episodes}) for name, each in self.items()}
        lines += ["", _LEGEND.format(**counts)]
        if options := self.conditions["options"]:
            lines.append(f"It played with {_as_words(options)}.")
        if self.conditions["trained_with"]:
            lines.append(f"Note that {_overruling(self.conditions)}.")
        return "\n".join(lines)


def _success(part: Evaluation) -> Estimate:
    return estimate([episode["success"] for episode in part.episodes])


def _over_levels(part: Evaluation) -> Estimate:
    return over_levels(*([each[key] for each in part.episodes] for key in ("success", "level")))


def _span(rate: Estimate) -> str:
    return f"{100 * rate.low:.1f} to {100 * rate.high:.1f}"


def _as_words(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={brief(value)}" for name, value in options.items())


def _summary(part: Evaluation) -> dict[str, Any]:
    times = [episode["time"] for episode in part.episodes if episode["success"]]
    seconds = float(np.mean(times)) if times else None
    return {
        "episodes": len(part.episodes),
        "success": _success(part)._asdict(),
        "finish_seconds": seconds,
    }


def run_gauntlet(agent: AgentLike, *, progress: bool = False, **options: Any) -> GauntletResult:
    """Score an agent on the Gauntlet's test sets.

    Args:
        agent: Anything that `load` takes or gives.
        progress: Whether to show a progress bar.
        **options: Env options that choose what the agent observes. A run has those that it trained
            with. Its other options, such as `frame_skip`, give way to the benchmark's rules, with
            a warning.

    Returns:
        The result. It prints as a table, and maps "unseen", "worst" and "transfer" to evaluations.

    Example:
        >>> jb_agents.run_gauntlet("expert")["transfer"].success_rate
    """
    observing = (*OBSERVATION_NAMES, *lookup(ENV_ID).game.interface_options)
    refuse_unknown(options, observing, "observation option")
    options = trained_options(agent, observing) | options
    envs = jb_env.make_vec(ENV_ID, _ENVS, **options)
    policy = load(agent, envs)
    overruled = _overruled_options(agent, options)
    conditions = {"id": ENV_ID, "options": recorded(options), "trained_with": overruled}
    if overruled:
        warnings.warn(_overruling(conditions), stacklevel=2)
    with progress_bar("The Gauntlet", 3, shown=progress) as report:
        play = functools.partial(evaluate, policy, envs)
        unseen = play(levels=UNSEEN_SEEDS, episodes_per_level=_UNSEEN_EPISODES)
        report(2)
        # Chosen on one seed and scored on another, or bad luck would count as difficulty.
        worst = play(
            seed=_SECOND_SEED, levels=_worst_seeds(unseen), episodes_per_level=_WORST_EPISODES
        )
        transfer = play(levels=transfer_levels(), episodes_per_level=_TRANSFER_EPISODES)
    return GauntletResult({"unseen": unseen, "worst": worst, "transfer": transfer}, conditions)


def _rules(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options in effect, without those that choose levels, which training is free to do."""
    entry = lookup(ENV_ID)
    free = {"level", *(each.name for each in entry.generator_options)}
    rules = {each.name: each.default for each in entry.options if each.name not in free}
    return recorded(rules | {"max_episode_steps": entry.max_episode_steps} | dict(options))


def _overruled_options(agent: AgentLike, options: Mapping[str, Any]) -> dict[str, Any]:
    rules = _rules(options)
    return {k: v for k, v in trained_options(agent, rules).items() if v != rules[k]}


def _overruling(conditions: Mapping[str, Any]) -> str:
    rules, trained = _rules(conditions["options"]), conditions["trained_with"]
    return (
        f"this run trained with {_as_words(trained)}, but the Gauntlet scores it with "
        f"{_as_words({name: rules[name] for name in trained})}"
    )


def _worst_seeds(unseen: Evaluation) -> list[int]:
    """The levels with the fewest finishes, and among equals those with the least progress."""
    results = np.array([(each["progress"], each["success"]) for each in unseen.episodes])
    by_level = results.reshape(len(UNSEEN_SEEDS), -1, 2).mean(axis=1)
    return [UNSEEN_SEEDS[index] for index in np.lexsort(by_level.T)[:_WORST_LEVELS]]
