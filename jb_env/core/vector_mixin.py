"""What the VectorEnv and the SB3 VecEnv offer beyond their libraries' interfaces."""

from typing import Any

from jb_env.core import snapshot
from jb_env.core.engine import Engine
from jb_env.kernels.jit import Array


class VectorMixin:
    _engine: Engine

    @property
    def state(self) -> Array:
        """A copy of the state records."""
        self._engine.require_started()
        return self._engine.states.copy()

    def get_state(self, indices: Any = None) -> list[snapshot.Snapshot]:
        """Picklable snapshots of the chosen envs, or of all."""
        return snapshot.take(self._engine, self._engine.indices(indices))

    def set_state(self, snapshots: Any, indices: Any = None, seed: int | None = None) -> Any:
        """Put a snapshot in each chosen env, or one in them all, and return every observation.

        A seed s replaces the random stream of env i with that of the seed s + i.
        """
        engine = self._engine
        snapshot.restore(engine, snapshots, engine.indices(indices), seed)
        return engine.observer.present(engine.observe())

    def set_levels(self, **changes: Any) -> None:
        """Change `level_seeds`, `difficulty`, `level` or `weights` for later episodes."""
        self._engine.sampler.set_levels(changes)

    def action_masks(self) -> Array:
        """Which actions each env allows now: all of them, in a game without masks."""
        return self._engine.masks()
