"""Screening: levels are played only to score them, in envs that nobody learns from."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jb_agents.curricula.scores import RECORD, score_of
from jb_agents.policies.loading import bind, own_batch, read_agent
from jb_env.core.make import make_vec
from jb_env.core.playing.rollout import Rollout
from jb_env.core.settings import unused_options
from jb_env.core.view import EnvView
from jb_env.gamekit.level import BaseLevel
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError
from jb_env.util.machine import one_blas_thread


class Screening:
    """One round, under the rules of the env that `view` shows. It plays at most `limit` steps."""

    def __init__(self, view: EnvView, kind: str, seed: int, limit: float) -> None:
        self._view, self._kind, self._seed, self._limit = view, kind, seed, limit
        self.steps, self.is_cut_off = 0, False

    @one_blas_thread()
    def records(self, agent: Any, levels: Sequence[BaseLevel], trials: int) -> Array:
        """A record for each level, from so many episodes of the agent on it."""
        won, totals, values = self._play(agent, levels, trials)
        records = np.zeros(len(levels), RECORD)
        records["wins"], records["episodes"] = won.sum(axis=1), trials
        records["best"] = (totals if self._kind == "maxmc" else won).max(axis=1)
        # The agent's own win already proves that a level can be won.
        if self._kind == "regret" and len(lost := np.flatnonzero(records["wins"] == 0)):
            records["best"][lost] = self._play("expert", [levels[n] for n in lost.tolist()], 1)[0][
                :, 0
            ]
        records["score"] = score_of(records, self._kind, values.mean(axis=1))
        return records

    def _play(self, agent: Any, levels: Sequence[BaseLevel], trials: int) -> Array:
        """Each episode's success, return and mean value, as (3, levels, trials)."""
        envs = self._make_envs(levels, len(levels) * trials)
        loaded = read_agent(agent, envs)
        batch = own_batch(loaded, envs)
        policy, starts = bind(loaded, batch, self._seed), [{"level": n} for n in range(len(levels))]
        rollout = Rollout(batch, self._seed, [each for each in starts for _ in range(trials)])
        won, values, lengths = np.zeros((3, batch.size))

        def choose(obs: Any) -> Any:
            playing = rollout.playing
            if self._kind == "maxmc":
                if (estimates := policy.values_where(obs, playing)) is None:
                    raise UserError('the score "maxmc" needs an agent that has values(obs)')
                values[playing] += estimates
            lengths[playing] += 1
            self.steps += int(playing.sum())
            return policy.actions_where(obs, playing, deterministic=False)

        self._keep_to_limit(rollout)
        for step in rollout.play(choose):
            for env in rollout.ending.tolist():
                won[env] = step.info_of(env)["is_success"]
            self._keep_to_limit(rollout)
        envs.close()
        results = np.array([won, rollout.returns, values / np.maximum(lengths, 1)])
        return results.reshape(3, len(levels), trials)

    def _keep_to_limit(self, rollout: Rollout) -> None:
        if self.steps + rollout.playing.sum() > self._limit:
            rollout.playing[:], self.is_cut_off = False, True

    def _make_envs(self, levels: Sequence[BaseLevel], count: int) -> Any:
        view = self._view
        options = {**view.options, "level": list(levels), "render_mode": None}
        for name in unused_options(view.entry, options):
            options.pop(name, None)
        limit = int(view.config["max_steps"]) or -1
        return make_vec(view.entry.env_id, count, max_episode_steps=limit, **options)
