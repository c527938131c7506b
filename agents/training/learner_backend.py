"""The loop around a `Learner`: it counts the steps and the returns, and feeds the curriculum."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import gymnasium

from jb_agents.networks.network import Network
from jb_agents.training.backend import Backend, DivergedError, Supervisor, level_replay_for
from jb_agents.training.context import TrainingContext
from jb_agents.training.global_state import kept_global_state
from jb_agents.training.learner import Learner, build_learner, restore_learner
from jb_agents.training.run import Run
from jb_env.core.view import view_of
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError, brief
from jb_env.util.random_state import kept_random_state


@contextlib.contextmanager
def learner_backend(
    run: Run, context: TrainingContext, kind: type[Learner] | None = None
) -> Iterator["LearnerBackend"]:
    """For a learner of this class, or else of the user's."""
    kind = kind or context.learner
    assert kind is not None
    with contextlib.closing(context.make_envs(run)) as envs, kept_global_state():
        yield LearnerBackend(run, envs, kind)


class LearnerBackend(Backend):
    def __init__(self, run: Run, envs: Any, kind: type[Learner]) -> None:
        self.suffix, self._name = kind.suffix, kind.__name__
        self.curriculum = level_replay_for(run, envs)
        replay = run.recipe.level_replay or {}
        if replay.get("score") == "maxmc" and run.learner_settings.get("penalty_scale", 1) != 1:
            raise UserError(
                "the score \"maxmc\" compares the env's returns with the learner's values, so both "
                "need the same rewards; set penalty_scale=1, and raise the env's penalty instead"
            )
        self._screens = bool(replay.get("screening"))
        self._envs = _Monitor(envs, notes_levels=self.curriculum is not None)
        self.learner = build_learner(kind, run, self._envs)

    def learn(self, trainer: Supervisor) -> None:
        envs, total = self._envs, trainer.total
        while self.steps < total and trainer.checkpoint_and_continue():
            if self.curriculum and self._screens:
                left = max(total - self.steps - envs.num_envs, 0)  # The learner has the last step.
                self.steps += self.curriculum.screen(self.agent(), left)
            envs.clear()
            diagnostics = self._checked(self.learner.learn(self.steps, total))
            self.steps += envs.steps
            if total < self.steps < total + envs.num_envs:  # The last step needed only some envs.
                self.steps = total
            if self.curriculum and envs.outcomes:
                levels, done, wins, rewards = zip(*envs.outcomes, strict=True)
                advantages, values = self.learner.advantages, self.learner.values
                self.curriculum.update(
                    levels, done, wins, advantages, rewards=rewards, values=values
                )
            trainer.record(diagnostics, envs.returns)

    def _checked(self, result: Mapping[str, float] | None) -> dict[str, float]:
        if not self._envs.steps:
            raise UserError(f"{self._name}.learn took no step in the envs that {self._name} got")
        try:
            numbers = {
                str(name): float(getattr(value, "item", lambda plain=value: plain)())
                for name, value in ({} if result is None else result).items()
            }
        except (AttributeError, TypeError, ValueError, RuntimeError):
            raise UserError(
                f"{self._name}.learn must return a dict of single numbers, not {brief(result)}"
            ) from None
        if not all(math.isfinite(value) for name, value in numbers.items() if "loss" in name):
            raise DivergedError
        return numbers

    def save(self, path: Path) -> None:
        self.learner.save(path)
        if not path.exists():
            raise UserError(
                f"{self._name}.save must write to exactly the path that it is given; if your "
                f'library adds an ending to it, declare that in the class, as in suffix = ".npz"'
            )

    def restore(self, path: Path) -> None:
        restore_learner(self.learner, path)
        self.steps = int(path.name.partition(".")[0])

    def agent(self) -> Any:
        with kept_random_state():
            return self.learner.agent()

    def network(self) -> Network | None:
        return agent if isinstance(agent := self.agent(), Network) else None

    def is_finite(self) -> bool:
        return self.learner.is_finite()


class _Monitor(gymnasium.vector.VectorWrapper):
    """Notes what happens in the envs, since the last `clear`."""

    def __init__(self, envs: Any, *, notes_levels: bool) -> None:
        super().__init__(envs)
        self._view, self._notes_levels = view_of(envs), notes_levels
        self.clear()

    def clear(self) -> None:
        self.steps = 0
        self.returns: list[float] = []  # of the episodes that ended, before any wrapper
        self.outcomes: list[tuple[Array, ...]] = []  # for a curriculum

    def step(self, actions: Any) -> Any:
        result = self.env.step(actions)
        done, info = result[2] | result[3], result[4]
        self.steps += len(done)
        if done.any():
            self.returns += self._view.true_returns()[done].tolist()
        if self._notes_levels:
            self.outcomes.append((info["level_index"], done, info["is_success"], result[1].copy()))
        return result
