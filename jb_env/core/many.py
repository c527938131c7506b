"""What the VectorEnv and the SB3 VecEnv offer beyond their libraries' interfaces."""

from typing import Any

from jb_env.core import snapshot
from jb_env.core.batch import Batch
from jb_env.core.jit import Array


class ManyEnvs:
    _batch: Batch

    @property
    def state(self) -> Array:
        """A copy of the state records."""
        self._batch.require_started()
        return self._batch.states.copy()

    def get_state(self, indices: Any = None) -> list[snapshot.Snapshot]:
        """Picklable snapshots of the chosen envs, or of all."""
        return snapshot.take(self._batch, self._batch.indices(indices))

    def set_state(self, snapshots: Any, indices: Any = None, seed: int | None = None) -> Any:
        """Put a snapshot in each chosen env, or one in them all, and return every observation.

        A seed s replaces the random stream of env i with that of the seed s + i.
        """
        batch = self._batch
        snapshot.restore(batch, snapshots, batch.indices(indices), seed)
        return batch.observer.present(batch.observe())

    def set_levels(self, **changes: Any) -> None:
        """Change `level_seeds`, `difficulty`, `level` or `weights` for later episodes."""
        self._batch.source.set_levels(changes)

    def action_masks(self) -> Array:
        """Which actions each env allows now: all of them, in a game without masks."""
        return self._batch.masks()
