"""The test sets, and how an agent is scored on them."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import jb_env
from jb_agents.evaluation import TEST_SEED, Evaluation, evaluate
from jb_agents.gauntlet.picture import draw_families
from jb_agents.policies.loading import AgentLike, load, trained_options
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.level import gather, shipped
from jb_env.gamekit.registry import lookup
from jb_env.util.options import refuse_unknown
from jb_env.util.progress import progress_bar
from jb_env.util.stats import Estimate, estimate

ENV_ID = "JB-Gauntlet-v0"
UNSEEN_SEEDS = range(2**40, 2**40 + 500)  # Training draws its seeds from below 2**31.
_UNSEEN_EPISODES, _TRANSFER_EPISODES, _WORST_EPISODES = 4, 10, 10  # a level
_WORST_LEVELS = len(UNSEEN_SEEDS) // 10
_SECOND_SEED = TEST_SEED + 500_000
_ENVS = 200


@functools.cache
def transfer_levels() -> list[Any]:
    """Named family-number-theme."""
    return gather(lookup(ENV_ID).game.level_type, shipped("gauntlet"))


class GauntletResult(Mapping[str, Evaluation]):
    """An Evaluation each for "unseen", "worst" (its hardest tenth, played again) and "transfer"."""

    def __init__(self, parts: Mapping[str, Evaluation]) -> None:
        self._parts = dict(parts)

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
        """Each part's and family's success, and the mean seconds of its finishes."""
        families = {name: _summary(each) for name, each in self.families.items()}
        return {name: _summary(each) for name, each in self.items()} | {"families": families}

    def picture(self) -> Any:
        """A PIL image: a level of each family beside the success in it."""
        rates = {name: _success(each) for name, each in self.families.items()}
        samples = {level.name.partition("-")[0]: level.tiles for level in transfer_levels()[2::5]}
        return draw_families(rates, samples)

    def __repr__(self) -> str:
        lines = [f"{'':12}{'success':>8}  {'95% interval':14}{'finish, s':>9}"]
        parts = [*self.items(), *((f"  {name}", each) for name, each in self.families.items())]
        for name, part in parts:
            rate, low, high = (100 * number for number in _success(part))
            seconds = _summary(part)["finish_seconds"]
            time = "-" if seconds is None else f"{seconds:.1f}"
            lines.append(f"{name:12}{rate:7.1f}%  {f'{low:.1f} to {high:.1f}':14}{time:>9}")
        return "\n".join(lines)


def _success(part: Evaluation) -> Estimate:
    return estimate([episode["success"] for episode in part.episodes])


def _summary(part: Evaluation) -> dict[str, Any]:
    times = [episode["time"] for episode in part.episodes if episode["success"]]
    seconds = float(np.mean(times)) if times else None
    return {
        "episodes": len(part.episodes),
        "success": _success(part)._asdict(),
        "finish_seconds": seconds,
    }


def run_gauntlet(agent: AgentLike, *, progress: bool = False, **options: Any) -> GauntletResult:
    """Score an agent, which may be anything that `load` takes or gives.

    `options` may choose the observation, which for a run is the one that it trained on.
    """
    refuse_unknown(options, OBSERVATION_NAMES, "observation option")
    options = trained_options(agent, OBSERVATION_NAMES) | options
    envs = jb_env.make_vec(ENV_ID, _ENVS, **options)
    policy = load(agent, envs)
    with progress_bar("The Gauntlet", 3, shown=progress) as report:
        play = functools.partial(evaluate, policy, envs)
        unseen = play(levels=UNSEEN_SEEDS, episodes_per_level=_UNSEEN_EPISODES)
        report(2)
        # Chosen on one seed and scored on another, or bad luck would count as difficulty.
        worst = play(
            seed=_SECOND_SEED, levels=_worst_seeds(unseen), episodes_per_level=_WORST_EPISODES
        )
        transfer = play(levels=transfer_levels(), episodes_per_level=_TRANSFER_EPISODES)
    return GauntletResult({"unseen": unseen, "worst": worst, "transfer": transfer})


def _worst_seeds(unseen: Evaluation) -> list[int]:
    """The levels with the fewest finishes, and among equals those with the least progress."""
    results = np.array([(each["progress"], each["success"]) for each in unseen.episodes])
    by_level = results.reshape(len(UNSEEN_SEEDS), -1, 2).mean(axis=1)
    return [UNSEEN_SEEDS[index] for index in np.lexsort(by_level.T)[:_WORST_LEVELS]]
