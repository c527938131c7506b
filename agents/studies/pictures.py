"""A level with its failures and places, a place from close by, and the frame of a failure."""

from collections.abc import Sequence

import numpy as np

from jb_agents.studies.prepared_level import PreparedLevel
from jb_env.core.playing.rollout import Rollout
from jb_env.gamekit.tools.analysis import Marks
from jb_env.gamekit.tools.places import Failure, Place
from jb_env.gamekit.tools.sheet import FAINT, INK, MARGIN, PAGE, badge, make_page
from jb_env.graphics.font import GLYPH_HEIGHT, write
from jb_env.graphics.pixels import pack, to_rgb
from jb_env.kernels.types import Array

_LINE, _CAPTION, _GAP = 26, 28, 12


def frame(prepared: PreparedLevel, failure: Failure | None) -> Array | str:
    """In RGB, or as text in a game that draws nothing. Without a failure, it is the first."""
    batch = prepared.batch(1)
    Rollout(batch, 0, [prepared.reset_options])
    (view,) = batch.views
    state = np.frombuffer(bytearray(failure.state), view.states().dtype)[0] if failure else None
    if prepared.game.kernels.draw is None:
        return prepared.game.as_text(view.state() if state is None else state, view.level())
    return to_rgb(view.paint(0, state))


def close_up(prepared: PreparedLevel, place: Place, failures: Sequence[Failure]) -> Array | str:
    own = prepared.analyst.close_up(prepared.level, place, failures)
    return frame(prepared, place.example) if own is None else own


def picture(prepared: PreparedLevel, marks: Marks) -> Array:
    """The level in RGB, above a list of its places."""
    body = prepared.analyst.picture(prepared.level, prepared.config, marks)
    canvas = _frames(prepared, marks.places) if body is None else pack(body)
    if not marks.places:
        return to_rgb(canvas)
    key = np.full((_LINE * len(marks.places) + 10, canvas.shape[1]), PAGE, np.uint32)
    for number, place in enumerate(marks.places, 1):
        y = _LINE * number - _LINE // 2
        badge(key, MARGIN + 10, y, number)
        write(key, str(place), MARGIN + 30, y - GLYPH_HEIGHT // 2, INK, shadow=0)
    return to_rgb(np.vstack([canvas, key]))


def _frames(prepared: PreparedLevel, places: Sequence[Place]) -> Array:
    """The first frame, and beside it a failure in each of the places."""
    prepared.game.require_pictures()
    height, width = prepared.game.frame_size
    across = min(len(places) + 1, 3)
    down, pitch = (len(places) + across) // across, (height + _CAPTION + _GAP, width + _GAP)
    body = np.full((down * pitch[0], across * pitch[1] - _GAP), PAGE, np.uint32)
    for number, failure in enumerate([None, *(place.example for place in places)]):
        top, left = np.multiply(divmod(number, across), pitch).tolist()
        drawn = pack(np.asarray(frame(prepared, failure)))
        body[top + _CAPTION : top + _CAPTION + height, left : left + width] = drawn
        if failure:
            badge(body, left + 10, top + 12, number)
        words = f"a failure at step {failure.details['step']}" if failure else "the start"
        write(body, words, left + 28 * bool(failure), top + 9, FAINT, shadow=0)
    return make_page(body, prepared.level.name, prepared.game.title)
