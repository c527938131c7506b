"""What the single, vector and SB3 envs offer beyond their libraries' interfaces."""

from typing import Any

import numpy as np
from gymnasium.utils import seeding

from jb_env.core import snapshot
from jb_env.core.engine import Engine
from jb_env.core.render import Renderer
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
        """Change `level`, `weights`, `level_seeds`, `difficulty` or `fresh` for later episodes."""
        with self._engine.lock:
            self._engine.set_levels(changes)

    def replace_levels(self, indices: Any, levels: Any) -> None:
        """Swap some levels of the pool. Weights stay, and running episodes keep their levels."""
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
        """A copy of the state records."""
        with self._engine.lock:
            self._engine.require_started()
            return self._engine.game.layout.shown(self._engine.states, self._view.options)

    def get_state(self, indices: Any = None) -> list[snapshot.Snapshot]:
        """Picklable snapshots of the chosen envs, or of all."""
        with self._engine.lock:
            return snapshot.take(self._engine, self._engine.indices(indices))

    def set_state(self, snapshots: Any, indices: Any = None, seed: int | None = None) -> Any:
        """Put a snapshot in each chosen env, or one in them all, and return every observation.

        A seed s replaces the random stream of env i with that of the seed s + i.
        """
        engine = self._engine
        with engine.lock:
            snapshot.restore(engine, snapshots, engine.indices(indices), seed)
            return engine.observer.present(engine.observe())

    def copy_states(self, sources: Any, targets: Any) -> None:
        """Give each target env the episode and random stream of its source, or all those of one.

        All sources are read before any target is written. The next `step` goes on from there.
        """
        engine = self._engine
        sources, targets = engine.indices(sources), engine.indices(targets)
        if len(sources) not in (1, len(targets)):
            raise UserError(f"give one source, or one for each of {len(targets):,} targets")
        if len(targets) and np.bincount(targets.view(np.int64)).max() > 1:
            raise UserError("an env can take only one state; name each target once")
        with engine.lock:
            engine.copy(
                np.broadcast_to(sources.view(np.int64), targets.shape), targets.view(np.int64)
            )

    def action_masks(self) -> Array:
        """Which actions each env allows now: all of them, in a game without masks."""
        with self._engine.lock:
            return self._engine.masks()
