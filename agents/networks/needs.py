"""The conditions that a trained agent needs: the env options that change what it sees or does."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

from jb_env.core.playing.batch import Batch
from jb_env.core.settings import recorded, unused_options
from jb_env.core.view import EnvView
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.game import Game
from jb_env.gamekit.registry import ENTRIES, Entry
from jb_env.util.errors import FormatError, UserError, brief

HOW_TO_ALLOW = (
    "To play it here anyway, load it with allow_mismatch=True, or begin the command with "
    "jb-env --allow-mismatch"
)
_MISMATCH_ALLOWED = ContextVar("mismatch_allowed", default=False)


@contextlib.contextmanager
def mismatch(allowed: bool) -> Iterator[None]:
    """If `allowed`, the agents that are read within this may play under other conditions."""
    token = _MISMATCH_ALLOWED.set(allowed or _MISMATCH_ALLOWED.get())
    try:
        yield
    finally:
        _MISMATCH_ALLOWED.reset(token)


def interface_names(game: Game | type[Game]) -> tuple[str, ...]:
    return *OBSERVATION_NAMES, "frame_skip", *game.interface_options


class Setup(NamedTuple):
    entry: Entry
    options: Mapping[str, Any]


def setups_of(batch: Batch) -> Sequence[EnvView | Setup]:
    """The ids and options of a batch's envs. Those in other processes tell them by their specs."""
    if batch.views or batch.is_single:
        return batch.views
    given = (spec.kwargs for spec in batch.env.unwrapped.get_attr("spec") if spec)
    return [Setup(ENTRIES[each["env_id"]], each) for each in given if each.get("env_id") in ENTRIES]


class Needs(NamedTuple):
    """What is not known, as of an old file or of a user's function, is left out."""

    game: str | None = None
    options: Mapping[str, Any] = {}
    allows_mismatch: bool = False

    @classmethod
    def of(cls, entry: Entry, given: Mapping[str, Any]) -> "Needs":
        """Those of an agent that trained on this id, with these options."""
        values = recorded({each.name: each.default for each in entry.options} | dict(given))
        unused = set(unused_options(entry, values))
        if values["obs_type"] != "pixels":
            unused.add("camera")  # It then changes only what people see.
        if isinstance(size := values["screen_size"], list) and size[:1] == size[1:]:
            values["screen_size"] = size[0]
        names = [name for name in interface_names(entry.game) if name not in unused]
        return cls(entry.game.name, {name: values[name] for name in names if name in values})

    def as_asked(self) -> "Needs":
        """With the user's present permission, which then travels to other threads and machines."""
        return self._replace(allows_mismatch=self.allows_mismatch or _MISMATCH_ALLOWED.get())

    def joined(self) -> "Needs":
        """For a network of ours, to which "grid_dict" is the same as "grid"."""
        if self.options.get("obs_type") != "grid_dict":
            return self
        return self._replace(options={**self.options, "obs_type": "grid", "frame_stack": 1})

    def check(self, view: EnvView | Setup, *, joins_parts: bool = False) -> None:
        """Refuse an env that differs."""
        offered = Needs.of(view.entry, view.options)
        if self.game not in (None, offered.game):
            raise FormatError(f"this policy plays {self.game}, not {offered.game}; choose another")
        found = (offered.joined() if joins_parts else offered).options
        differing = [k for k, v in self.options.items() if found.get(k, v) != v]
        if "obs_type" in differing and self.options["obs_type"] == "grid":
            raise UserError(
                f'this policy observes the grid; leave out obs_type="{found["obs_type"]}"'
            )
        if any(name in OBSERVATION_NAMES for name in differing):
            raise FormatError(
                f"this policy has other observations than this env; make the env with "
                f"{self.describe([k for k in self.options if k in differing or k not in found])}"
            )
        if differing and not self.allows_mismatch:
            raise UserError(
                f"this policy trained with {self.describe(differing)}, but this env has "
                f"{offered.describe(differing)}; make the env as the policy needs it. "
                f"{HOW_TO_ALLOW}"
            )

    def describe(self, names: Iterable[str]) -> str:
        return ", ".join(f"{name}={brief(self.options[name])}" for name in names)
