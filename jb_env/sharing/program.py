"""What a page runs for one level: the engine's own step loop, and a loop that paints a frame."""

import inspect
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from jb_env.core.engine import Engine
from jb_env.core.level_bank import level_of
from jb_env.core.loops.step import compile_advance
from jb_env.core.view import EnvView
from jb_env.gamekit.guards import kernels_of
from jb_env.gamekit.tools.hand_play import Controls, hand_play_of
from jb_env.kernels.jit import kernel, placeholder, specialize
from jb_env.kernels.types import Array
from jb_env.recording.replay import Replay
from jb_env.sharing.memory import Memory
from jb_env.sharing.wasm import EXACT, ROUNDED, compile_to_wasm

_EXTRAS = np.dtype([("has_rival", "i4"), ("cursor", "i4"), ("seconds", "f8")])
_MOST_KEYS = 3  # that count at once, which is also what keyboards can tell apart
_OPAQUE = np.uint32(0xFF000000)

draw = annotate = ghost = decorate = mask = placeholder


def _paint(
    states: Array,
    placements: Array,
    levels: Array,
    configs: Array,
    art: tuple[Array, ...],
    canvas: Array,
    rivals: Array,
    extras: Array,
    allowed: Array,
) -> None:
    """It also says which actions are allowed in this state."""
    s, extra = states[0], extras[0]
    level = level_of(s, placements[0], levels)
    mask(s, level, configs[0], allowed)
    draw(s, level, configs[0], art, canvas)
    annotate(canvas, s, level)
    if extra["has_rival"]:
        ghost(canvas, s, rivals[0])
    decorate(canvas, s, art, np.int64(extra["cursor"]), extra["seconds"])
    for y in range(canvas.shape[0]):
        for x in range(canvas.shape[1]):
            canvas[np.uint64(y), np.uint64(x)] |= _OPAQUE


@kernel
def _nothing(a: Any, b: Any, c: Any, d: Any = 0, e: Any = 0) -> None:
    pass


class Program:
    def __init__(self, start: Replay) -> None:
        """For games that start as this replay does, with frames of the window's size."""
        self.engine = engine = Engine(start.env_id, start.options, observes=False)
        self.game, sampler = engine.game, engine.sampler
        self.hand_play = hand_play_of(self.game)
        height, width = self.game.frame_size
        scale = EnvView(engine).window_scale
        size = height * scale, width * scale
        self.scene = self.hand_play.scene(self.game, *size)
        self._canvas, self._rivals = np.zeros(size, np.uint32), np.zeros_like(engine.states)
        self._extras, for_people = np.zeros(1, _EXTRAS), engine.configs.copy()
        for_people["for_people"] = True
        engine.bank.placements[0] = sampler.pool[0][["first", "count"]].item()
        self._stepping = (
            engine.all_envs, *engine.world, *engine._own, sampler.requests, sampler.pool,
            sampler.seeds, sampler.rules, sampler.style, engine._blank,
        )  # fmt: skip
        self._allowed = np.ones(engine.num_actions, bool)
        self._painting = (
            *engine.world[:3], for_people, self.scene.art, self._canvas, self._rivals, self._extras,
            self._allowed,
        )  # fmt: skip

    def compile_step(self) -> bytes:
        loop = compile_advance(self.game, generated=False).dispatcher.py_func
        return compile_to_wasm(loop, self._stepping, f"the rules of {self.game.title}", EXACT)

    def compile_paint(self) -> bytes:
        scene = self.scene
        kernels = {
            "draw": scene.draw,
            "annotate": scene.annotate,
            "ghost": scene.ghost,
            "decorate": scene.decorate,
            "mask": kernels_of(self.game, "mask").get("mask"),
        }
        loop = inspect.unwrap(specialize(_paint, {k: v or _nothing for k, v in kernels.items()}))
        what = f"the pictures of {self.game.title}"
        return compile_to_wasm(loop, self._painting, what, EXACT + ROUNDED)

    def lay_out(self, memory: Memory) -> dict[str, Any]:
        """Put the arrays in memory, and return where the page's script finds what."""
        engine, gauge = self.engine, self.hand_play.gauge
        memory.add_pictures(self.scene.pictures, self.scene.art)

        def field(array: Array, name: str) -> list[Any]:
            assert array.dtype.fields
            kind, offset = array.dtype.fields[name][:2]
            return [memory.address(array) + offset, kind.str[1:]]

        fields = {name: field(engine.states, name) for name in ("outcome", "executed_action")}
        fields |= {f"info {name}": field(engine.results, name) for name in self.game.info}
        fields |= {name: field(self._extras, name) for name in _EXTRAS.names or ()}
        fields |= {"gauge": field(engine.states, gauge[0])} if gauge else {}
        fields |= {
            "reward": field(engine.results, "reward"),
            "stage": field(engine.states, "stage"),
            "frame_skip": field(engine.configs, "frame_skip"),
            "action": [memory.address(engine.actions), "i8"],
            "restart": [memory.address(engine.restarts), "b1"],
        }
        return {
            "step": memory.table(self._stepping),
            "paint": memory.table(self._painting),
            "state": memory.address(engine.states),
            "stateSize": engine.states.nbytes,
            "rival": memory.address(self._rivals),
            "canvas": memory.address(self._canvas),
            "allowed": memory.address(self._allowed),
            "height": self._canvas.shape[0],
            "width": self._canvas.shape[1],
            "fields": fields,
            "board": [each.tolist() for each in self.scene.board] or None,
        }

    def actions_by_keys(self) -> Iterator[tuple[str, int]]:
        """The adapter's action for each set of controls, such as "0 2". -1 is the last again."""
        player, names = self.hand_play(self.engine.level(0)), list(self.hand_play.keys)
        state = np.zeros_like(self.engine.states)[0]
        state["executed_action"] = -1
        for count in range(_MOST_KEYS + 1) if self.game.ticks_per_second else [1]:
            for chosen in itertools.combinations(range(len(names)), count):
                down = tuple(names[at] for at in chosen)
                if (action := player.action(Controls(set(down), down), state)) is not None:
                    yield " ".join(map(str, chosen)), int(action)

    def is_tapped(self, control: str) -> bool:
        """Whether a control acts only as it goes down, and not while it is held."""
        player, state = self.hand_play(self.engine.level(0)), np.zeros_like(self.engine.states)[0]
        held, pressed = Controls({control}), Controls({control}, (control,))
        return player.action(held, state) != player.action(pressed, state)
