"""A learner at work on a run: its envs, its count of steps, its curriculum and its checkpoints."""

import contextlib
import copy
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import gymnasium

from jb_agents.curricula.level_replay import LevelReplay
from jb_agents.curricula.scores import refuse_without_critic
from jb_agents.curricula.settings import check_options
from jb_agents.learner import DivergedError, Learner
from jb_agents.learners import BUILT_IN
from jb_agents.learners.stored import built, make_envs
from jb_agents.networks.network import Network, load_network
from jb_agents.parallel.ray_cluster import connected
from jb_agents.policies import probe
from jb_agents.policies.loading import bind, read_agent
from jb_agents.policies.policy import Policy
from jb_agents.runs import wrapper_state
from jb_agents.runs.run import HISTORY_FILE, POLICY_SUFFIX, PROBE_SUFFIX, Run
from jb_agents.training.context import TrainingContext
from jb_agents.training.origins import starting_from
from jb_agents.training.wrapping import Wrapped
from jb_env.core.make import make_vec
from jb_env.core.view import view_of
from jb_env.kernels.types import Array
from jb_env.util import files
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.random_state import kept_random_state


@contextlib.contextmanager
def open_runner(run: Run, context: TrainingContext) -> Iterator["Runner"]:
    """This checks all of the run's settings, and writes nothing."""
    kind, replay = context.class_for(run), run.recipe.level_replay
    with contextlib.ExitStack() as stack:
        if kind._uses_ray and (context.wrappers or replay is not None):
            raise UserError("RLlib's runners take no wrappers or curriculum; use another learner")
        if kind._uses_ray:
            stack.enter_context(connected(context.ray or True))
        envs, wrappers = make_envs(run, kind), None
        if context.wrappers:
            envs = Wrapped(envs, context.wrappers, run.seed)
            wrappers = wrapper_state.WrapperState(envs.layers)
            if steps := run.progress["steps"]:  # A learner may reset its envs as it is made.
                with contextlib.suppress(FormatError):  # `restore` deals with that.
                    wrappers.restore(run.checkpoint(steps, wrapper_state.SUFFIX))
        stack.callback(envs.close)
        curriculum = None if replay is None else _curriculum(run, kind, envs, replay)
        envs = _Monitor(envs, notes_levels=curriculum is not None)
        learner = stack.enter_context(built(run, kind, envs))
        learner._use_threads(run.training_options.get("num_threads", context.threads))
        if run.origin and (start := run.start) and not run.progress["steps"]:
            with starting_from(run.origin.source):
                is_stored = isinstance(start, Path) and run.origin.suffix == POLICY_SUFFIX
                learner._start_from(load_network(str(start)) if is_stored else start)
        yield Runner(run, learner, envs, curriculum, wrappers)


def _curriculum(run: Run, kind: type[Learner], envs: Any, table: dict[str, Any]) -> LevelReplay:
    options = check_options(table)
    if not kind._has_critic:
        refuse_without_critic(options["score"])
    if options["score"] == "maxmc" and run.learner == "fast" and run.recipe.settings.get("caution"):
        raise UserError(
            "the score \"maxmc\" compares the env's returns with the learner's values, so both "
            "need the same rewards; set caution=0, and raise the env's penalty instead"
        )
    return LevelReplay(envs, **options, seed=run.seed)


class Runner:
    def __init__(
        self,
        run: Run,
        learner: Learner,
        envs: "_Monitor",
        curriculum: LevelReplay | None,
        wrappers: wrapper_state.WrapperState | None,
    ) -> None:
        self.learner, self.curriculum, self.steps = learner, curriculum, 0
        self._run, self._envs, self._name = run, envs, type(learner).__name__
        self._wrappers = wrappers

    def check_can_be_scored(self) -> None:
        """Refuse a shaping that gives the agent other spaces than it will be scored in."""
        run = self._run
        with contextlib.closing(make_vec(run.env_id, 2, **run.options)) as envs:
            names = "single_observation_space", "single_action_space"
            if all(getattr(envs, name) == getattr(self._envs, name) for name in names):
                return
            try:
                envs.step(self._policy_in(envs)(envs.reset(seed=0)[0]))
            except Exception:  # A user's agent can raise anything.
                raise UserError(
                    "the shaping changes the observations or the actions, so the agent could not "
                    "be scored without it; give those options as env options, with -O on the "
                    "command line"
                ) from None

    def _policy_in(self, envs: Any) -> Policy:
        return bind(read_agent(self.agent(), envs), envs, 0)

    def update(self, total: int) -> tuple[dict[str, float], list[float]]:
        """Learn from one rollout. Returns its numbers, and the returns of its ended episodes."""
        envs, learner = self._envs, self.learner
        if self.curriculum and (self._run.recipe.level_replay or {}).get("screening"):
            left = max(total - self.steps - envs.num_envs, 0)  # The learner has the last step.
            self.steps += self.curriculum.screen(self.agent(), left)
        envs.clear()
        diagnostics = self._checked(learner.learn(self.steps, total))
        self.steps += envs.steps + learner._remote_steps
        if total < self.steps < total + envs.num_envs:  # The last step needed only some envs.
            self.steps = total
        # The last rollout may be cut short, and then have no advantages.
        if self.curriculum and self.steps < total:
            levels, done, wins, rewards = zip(*envs.outcomes, strict=True)
            self.curriculum.update(
                levels, done, wins, learner.advantages, rewards=rewards, values=learner.values
            )
        return diagnostics, envs.returns

    def _checked(self, result: Mapping[str, float] | None) -> dict[str, float]:
        if not (self._envs.steps or self.learner._remote_steps):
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

    def save_checkpoint(self) -> None:
        run = self._run
        run.save(HISTORY_FILE)  # A kill may come between the checkpoint and run.json.
        if isinstance(agent := self.agent(), Network):
            agent = agent._replace(steps=run.steps_in_all(self.steps))
            agent.save(run.checkpoint(self.steps, POLICY_SUFFIX))
        if self.curriculum:
            self.curriculum.save(run.checkpoint(self.steps, ".levels.json"))
        if self._wrappers:
            self._wrappers.save(run.checkpoint(self.steps, wrapper_state.SUFFIX))
        run.checkpoint(self.steps, PROBE_SUFFIX).unlink(missing_ok=True)
        checkpoint = run.checkpoint(self.steps, self.learner.suffix)
        if checkpoint.is_dir():  # A folder cannot be replaced, and one that is there is whole.
            return
        with files.replacing(checkpoint) as scratch:
            self.learner.save(scratch)
            if not scratch.exists():
                raise UserError(
                    f"{self._name}.save must write to exactly the path that it is given; if your "
                    f'library adds an ending, declare that in the class, as in suffix = ".npz"'
                )

    def save_probe(self) -> None:
        if not self._run.checkpoint(self.steps, PROBE_SUFFIX).exists():
            with contextlib.suppress(Exception):  # The curve reports an agent that fails.
                probe.save_probe(self._run, self.steps, self._policy_in)

    def restore(self, path: Path) -> int:
        """Go on from a checkpoint and return its steps, or raise FormatError."""
        self.learner._restore_checked(path)
        steps = self.learner._steps_in(path)
        if self.curriculum:
            self.curriculum.load(self._run.checkpoint(steps, ".levels.json"))
        kept = self._run.checkpoint(steps, wrapper_state.SUFFIX)
        if self._wrappers and (kept.exists() or self._run.code is not None):
            self._wrappers.restore(kept)
        if difference := probe.difference_from_probe(self._run, steps, self._policy_in):
            probed = self._run.checkpoint(steps, PROBE_SUFFIX)
            raise UserError(f"{difference}. To go on with the code as it is now, delete {probed}")
        self.steps = steps
        return steps

    def agent(self) -> Any:
        with kept_random_state():
            return self.learner.agent()

    def frozen_agent(self) -> Any:
        """The present agent, which later updates leave as it is."""
        if self._run.learner in BUILT_IN:
            return self.agent()
        with kept_random_state():  # A user's agent may read its learner's live weights.
            return copy.deepcopy(self.learner, {id(self._envs): self._envs}).agent()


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
            last = info.get("final_info", info)
            self.outcomes.append((last["level_index"], done, last["is_success"], result[1].copy()))
        return result
