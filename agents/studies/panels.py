"""The panels that measure hardness: shipped, trained here and kept, or made of a user's agents.

A stored panel is a folder with panel.json and a policy file for each player.
"""

import functools
import hashlib
import os
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import platformdirs

from jb_agents.networks.network import Network, load_network
from jb_agents.policies.loading import WEIGHTS
from jb_agents.runs.group import runs_in
from jb_agents.studies import learning
from jb_agents.studies.players import StudyAgent, read_agents
from jb_agents.studies.prepared_level import PreparedLevel, prepare
from jb_env.gamekit.common_options import TICK_OPTIONS
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import Entry, find
from jb_env.util import documents, files
from jb_env.util.errors import FormatError, UserError, printable

VERSION, PANEL_FILE = 1, "panel.json"
SHIPPED = WEIGHTS / "panels"


class Panel(NamedTuple):
    name: str  # Results record it. Other players never have the same.
    players: Sequence[StudyAgent]


class _Stored(msgspec.Struct):
    name: str
    players: Annotated[int, msgspec.Meta(ge=1, le=1000)]


def save_panel(folder: Path, name: str, networks: Sequence[Network]) -> None:
    with files.replacing(folder) as scratch:
        scratch.mkdir()
        for number, network in enumerate(networks, 1):
            network.save(scratch / f"player-{number}.npz")
        stored = msgspec.structs.asdict(_Stored(name, len(networks)))
        documents.write(scratch / PANEL_FILE, documents.header("panel", VERSION) | stored)


def load_panel(folder: Path) -> Panel:
    with documents.reading(folder / PANEL_FILE, "panel", VERSION) as document:
        name, count = msgspec.structs.astuple(documents.convert(document, _Stored))
    return _of_networks(name, [load_network(folder / f"player-{n + 1}.npz") for n in range(count)])


def _of_networks(name: str, networks: Sequence[Network]) -> Panel:
    return Panel(name, [StudyAgent(name, each, dict(each.options)) for each in networks])


@functools.cache
def _shipped(game: str) -> Panel:
    return load_panel(SHIPPED / game)


def panel_for(
    level: BaseLevel, entry: Entry | None = None, given: Any = None, *, progress: bool = True
) -> Panel:
    """The user's panel, or else the one for an id's rules, which may have to be trained first."""
    prepared = prepare(level, None, entry)
    if given is not None:
        return _users_panel(given, prepared, entry)
    game, rules = prepared.game, _other_rules(prepared)
    if game.is_built_in() and not rules:
        return _shipped(game.name)
    root = (
        os.environ.get("JB_ENV_PANELS") or platformdirs.user_data_path("jb_env", False) / "panels"
    )
    name = f"{game.name}-{learning.fingerprint(prepared, rules)}"
    if (folder := Path(root, name)).exists():
        try:
            return load_panel(folder)
        except FormatError as error:
            raise FormatError(f"{error}. To train a new panel, delete {folder}") from None
    if progress:
        message = f"These rules need a panel of their own, which will be kept in {folder}"
        print(printable(message), file=sys.stderr)
    networks = learning.train_players(prepared, rules, progress=progress)
    name = f"{game.name}-{_digest(networks)}"
    try:
        save_panel(folder, name, networks)
    except files.WriteError as error:
        if not folder.exists():  # Otherwise another process has just kept the same.
            advice = "Set JB_ENV_PANELS to a folder for panels"
            warnings.warn(f"the panel was not kept: {error}. {advice}", stacklevel=1)
    return _of_networks(name, networks)


def _other_rules(prepared: PreparedLevel) -> dict[str, Any]:
    """The options that a panel must have trained under, where they are not the base id's."""
    game = prepared.game
    own = prepared.analyst.rules if game.is_built_in() else [each.name for each in game.options]
    names = {*own, *(each.name for each in TICK_OPTIONS)} - prepared.analyst.options.keys()
    usual = {each.name: each.default for each in find(prepared.env_id).options}
    return {
        k: game.settings[k] for k in sorted(names & usual.keys()) if game.settings[k] != usual[k]
    }


def _users_panel(given: Any, prepared: PreparedLevel, entry: Entry | None) -> Panel:
    """From a stored panel, a folder of several seeds' runs, or agents as a study takes them."""
    name = None
    if isinstance(given, str | os.PathLike) and os.path.isdir(given):  # noqa: PTH112
        if Path(given, PANEL_FILE).exists():
            name, stored = load_panel(Path(given))
            given = [each.agent for each in stored]
        else:
            given = runs_in(Path(given)) or given
    if isinstance(given, list | tuple | Mapping) and not given:
        raise UserError("the panel is empty; give at least one agent, or leave out panel")
    players = read_agents(given, prepared.level, {}, entry)
    networks = [each.agent for each in players if isinstance(each.agent, Network)]
    others = [each.name for each in players if not isinstance(each.agent, Network)]
    return Panel(name or ", ".join([f"own-{_digest(networks)}"] * bool(networks) + others), players)


def _digest(networks: Sequence[Network]) -> str:
    weights = (array.tobytes() for each in networks for array in each.arrays.values())
    return hashlib.sha256(b"".join(weights)).hexdigest()[:8]
