"""One HTML file that holds a game's kernels, its levels, its art and the script that plays them."""

import base64
import gzip
import hashlib
import html
import json
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numba

from jb_env.kernels.rng import stream_for
from jb_env.recording import games_file
from jb_env.recording.replay import Replay, pairs
from jb_env.sharing.memory import Memory
from jb_env.sharing.program import Program
from jb_env.util import documents, files
from jb_env.util.errors import UserError

WEB = Path(__file__).with_name("web")
_SCRIPTS = ("machine.js", "tape.js", "shelf.js", "controls.js", "stage.js", "main.js")
_SIZE_GOAL = 1_000_000  # bytes, which any mail takes
_SEEDS = 500  # A visitor's games take turns at these.


class Course(NamedTuple):
    """One entry of a page's list of levels."""

    title: str
    start: Replay  # a person's game, before its first action


class Page:
    """A web page with a playable game, from `jb_agents.share`. A notebook shows it.

    Attributes:
        title: The page's title.
        html: The whole file.

    Example:
        >>> page = jb_agents.share("JB-Minesweeper-v0")
        >>> page.save("mines.html")
    """

    def __init__(self, title: str, html: str) -> None:
        self.title, self.html = title, html

    def save(self, path: files.PathLike) -> None:
        """Write the page.

        Args:
            path: A file name that ends in .html.
        """
        check_name(path)
        files.write_bytes(path, self.html.encode())

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="{html.escape(self.title)}" srcdoc="{html.escape(self.html)}" '
            f'style="width: 100%; height: 640px; border: 0; border-radius: 12px"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Page {self.title!r}, {len(self.html) // 1000:,} KB>"


def check_name(path: files.PathLike) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{path}: a page's name must end in .html")


def build_page(
    title: str, courses: Sequence[Course], play_rivals: Callable[[Course], dict[str, Replay]]
) -> Page:
    """`play_rivals` gives the agents' games on a course, by their names."""
    title = title.encode(errors="replace").decode()  # A file's name may hold stray bytes.
    if numba.config.DISABLE_JIT:
        raise UserError("a page needs Numba's compiler; unset NUMBA_DISABLE_JIT")
    programs, memory = [Program(course.start) for course in courses], Memory()
    with ThreadPoolExecutor() as pool:  # Each compiler is a process, so the agents play meanwhile.
        compiling = [pool.submit(programs[0].compile_step), pool.submit(programs[0].compile_paint)]
        rivals = list(map(play_rivals, courses))
        step, paint = (each.result() for each in compiling)
    seed = courses[0].start.seed
    plan = _game_plan(programs[0]) | {
        "title": title,
        "header": documents.header("games", games_file.VERSION),
        "suffix": games_file.SUFFIX,
        "seeds": [[each, f"{stream_for(each):x}"] for each in range(seed, seed + _SEEDS)],
        "courses": [
            _course_plan(*each, memory) for each in zip(courses, programs, rivals, strict=True)
        ],
    }
    parts = {
        "title": html.escape(title),
        "style": (WEB / "page.css").read_text("utf-8"),
        "script": "\n".join((WEB / name).read_text("utf-8") for name in _SCRIPTS),
        "step": _packed(step),
        "paint": _packed(paint),
        "plan": _packed(json.dumps(plan).encode()),
    }
    template = (WEB / "page.html").read_text("utf-8")
    rest = len(template) + sum(len(each.encode()) for each in parts.values()) + 4000
    index, data = memory.pack(room=(_SIZE_GOAL - rest) * 3 // 4)
    parts |= {"index": json.dumps(index), "memory": base64.b64encode(data).decode()}
    return Page(title, re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], template))


def _packed(data: bytes) -> str:
    return base64.b64encode(gzip.compress(data, mtime=0)).decode()


def _game_plan(program: Program) -> dict[str, Any]:
    """The same for every course. `Plan` in web/types.d.ts explains the entries."""
    game, hand_play = program.game, program.hand_play
    return {
        "game": game.title,
        "help": hand_play.help,
        "credit": hand_play.credit,
        "rate": program.engine.ticks_per_second,
        "isTurnBased": not game.ticks_per_second,
        "isTimed": hand_play.ranks_by == "time",
        "isSecret": hand_play.hides_when_paused,
        "hasGhost": bool(program.scene.ghost),
        "unit": hand_play.gauge and hand_play.gauge[1],
        "figures": [] if hand_play.gauge else list(game.info),
        "controls": [
            {"name": name, "keys": keys, "isTapped": program.is_tapped(name)}
            for name, keys in hand_play.keys.items()
        ],
        "hints": list(hand_play.hints.items()),
        "actions": {} if program.scene.board else dict(program.actions_by_keys()),
    }


def _course_plan(
    course: Course, program: Program, rivals: dict[str, Replay], memory: Memory
) -> dict[str, Any]:
    start = course.start.to_json()
    rules = json.dumps(start | {"seed": 0}, sort_keys=True)
    return program.lay_out(memory) | {
        "title": course.title,
        "key": hashlib.sha256(rules.encode()).hexdigest()[:16],
        "start": json.dumps(start),  # As text, since JavaScript would round large integers.
        "rivals": [
            [name, {"skip": replay.options.get("frame_skip", 1), "actions": pairs(replay.actions)}]
            for name, replay in rivals.items()
        ],
    }
