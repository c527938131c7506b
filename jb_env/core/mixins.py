"""What the single, vector and SB3 envs offer beyond their libraries' interfaces."""

from typing import Any

import numpy as np
from gymnasium.utils import seeding

from jb_env.core import snapshot
from jb_env.core.display.render import Renderer
from jb_env.core.engine import Engine
from jb_env.core.view import EnvView
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError


def seed_from(generator: np.random.Generator) -> int:
    """The seed that an unused generator was made with, or else one drawn from it."""
    entropy = getattr(generator.bit_generator.seed_seq, "entropy", None)
    if isinstance(entropy, int):
        state = np.random.default_rng(entropy).bit_generator.state
        if repr(state) == repr(generator.bit_generator.state):
            generator.random()  # Two envs that share it must not share their episodes.
            return entropy
    return int(generator.integers(2**63))


class EnvMixin:
    def _attach(self, engine: Engine) -> Engine:
        self._engine, self._view = engine, EnvView(engine)
        self._renderer = Renderer(self._view)
        return engine

    @property
    def render_mode(self) -> str | None:
        return self._renderer.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._renderer.set_mode(mode)

    def set_levels(self, **changes: Any) -> None:
        """Change the levels that later episodes choose from. Running episodes are not affected.

        Args:
            **changes: Any of these settings; the others keep their values. `level` is a new pool
                of levels, and None removes the pool of a generated id. `level_seeds` and
                `difficulty` choose generated levels. `weights` has a sampling weight for each
                level of the pool, or else for each of `level_seeds`. `fresh` is the probability
                of a newly generated level, on a generated id that has a pool.

        Example:
            >>> env = jb_env.make("JB-Random-v0")
            >>> env.unwrapped.set_levels(level_seeds=range(3), weights=[1, 1, 8])
        """
        with self._engine.lock:
            self._engine.set_levels(changes)

    def replace_levels(self, indices: Any, levels: Any) -> None:
        """Replace some levels of the pool. The weights stay, and running episodes are not affected.

        Args:
            indices: The positions in the pool to change.
            levels: A level for each position.

        Example:
            >>> from jb_env.games.jumpyball import generate_level
            >>> env = jb_env.make("JB-Ice-v0", level=[generate_level(0), generate_level(1)])
            >>> env.unwrapped.replace_levels([1], [generate_level(2)])
        """
        with self._engine.lock:
            self._engine.replace_levels(indices, levels)


class GymnasiumSeeding(EnvMixin):
    """`np_random` and `np_random_seed` fix the episodes, as they do in Gymnasium's own envs."""

    _np_random: np.random.Generator | None
    _np_random_seed: int | None

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        engine, seed = self._engine, seed_from(generator)
        with engine.lock:
            engine.seed(engine.all_envs, range(seed, seed + engine.size))
        self._np_random, self._np_random_seed = generator, -1


class VectorMixin(EnvMixin):
    @property
    def state(self) -> Array:
        """A copy of the games' states, as a NumPy structured array with a record for each env."""
        with self._engine.lock:
            self._engine.require_started()
            return self._engine.game.layout.shown(self._engine.states, self._view.options)

    def get_state(self, indices: Any = None) -> list[snapshot.Snapshot]:
        """Take snapshots of some envs.

        Args:
            indices: The envs to take snapshots of. None means all.

        Returns:
            A list of picklable snapshots for `set_state`.
        """
        with self._engine.lock:
            return snapshot.take(self._engine, self._engine.indices(indices))

    def set_state(self, snapshots: Any, indices: Any = None, seed: int | None = None) -> Any:
        """Restore snapshots into some envs.

        Args:
            snapshots: A snapshot for each chosen env, or one snapshot for all of them.
            indices: The envs to restore into. None means all.
            seed: If given, env i is reseeded with `seed + i`.

        Returns:
            The observations of all envs, including those that were not chosen.
        """
        engine = self._engine
        with engine.lock:
            snapshot.restore(engine, snapshots, engine.indices(indices), seed)
            return engine.observer.present(engine.observe())

    def copy_states(self, sources: Any, targets: Any) -> None:
        """Copy episodes from some envs to others, which is much faster than using snapshots.

        The random number generators are copied too. All sources are read before any target is
        written, and the next `step` continues from the copies.

        Args:
            sources: The index of a source env for each target, or one index for all targets.
            targets: The indices of the envs to overwrite. Each may appear only once.

        Example:
            >>> envs = jb_env.make_vec("JB-Ice-v0", num_envs=18)
            >>> obs, infos = envs.reset(seed=0)
            >>> envs.copy_states([0], range(1, 18))
            >>> results = envs.step(np.arange(18))  # This tries every action from one state.
        """
        engine = self._engine
        sources, targets = engine.indices(sources), engine.indices(targets)
        if len(sources) not in (1, len(targets)):
            raise UserError(f"give one source env, or one for each of {len(targets):,} targets")
        if len(targets) and np.bincount(targets.view(np.int64)).max() > 1:
            raise UserError("an env can take only one state; name each target once")
        with engine.lock:
            engine.copy(
                np.broadcast_to(sources.view(np.int64), targets.shape), targets.view(np.int64)
            )

    def action_masks(self) -> Array:
        """Say which actions each env allows now.

        Returns:
            A row of bools for each env. All are True in a game without action masks.
        """
        with self._engine.lock:
            return self._engine.masks()
