"""The inspector's panels on what a player chooses, and on what that earns."""

from typing import NamedTuple

import numpy as np

from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.chart import Chart, round_range
from jb_env.ui.toolkit.painter import CORAL, FAINT, GOLD, INK, MINT, NIGHT, SKY, Painter, mix
from jb_env.ui.viewer.episode import Episode, Moment

_MOST_BARS, _BEST_BARS = 18, 6
_LEAST_BAR = 110
_NOTE_SIZE, _NOTE_LINES = 12, 5
_STEPS_SHOWN, _STEPS_AHEAD = 160, 40


class Bar(NamedTuple):
    name: str
    probability: float
    is_chosen: bool


def bars_of(episode: Episode, moment: Moment) -> list[Bar]:
    """Every action, or among many the likeliest. Without probabilities, the choice is certain."""
    names, probabilities = episode.view.game.action_names, moment.probabilities
    if probabilities is None:
        probabilities = (np.arange(len(names)) == moment.action).astype(float)
    shown = list(range(len(names)))
    if len(names) > _MOST_BARS:
        order = np.lexsort((np.arange(len(names)) != moment.action, -probabilities))
        shown = [action for action in order[:_BEST_BARS] if probabilities[action] > 0]
    return [
        Bar(names[action], float(probabilities[action]), action == moment.action)
        for action in shown
    ]


def draw_actions(painter: Painter, area: Area, episode: Episode, moment: Moment) -> None:
    has_probabilities = moment.probabilities is not None
    note = "the episode is over" if moment.action is None else "chosen"
    room = painter.panel(area, "Action", "probability" if has_probabilities else note)
    bars = bars_of(episode, moment)
    pitch = min(room.height / max(len(bars), _BEST_BARS), 30)
    size = int(min(pitch * 0.8, 15))
    longest = max(episode.view.game.action_names, key=len)
    name_width, share_width = texts.width(longest, size) + 10, 3 * size * has_probabilities
    # Where the names would leave the bars too little room, they stand on the bars.
    is_tight = room.width - name_width - share_width < _LEAST_BAR
    for number, bar in enumerate(bars):
        share, line = Area(room.left, room.top + pitch * number, room.width, pitch).cut_right(
            share_width
        )
        name, groove = (line.inset(5, 0), line) if is_tight else line.cut_left(name_width)
        groove = groove.inset(0, 1 if is_tight else pitch * 0.18)
        painter.box(groove, NIGHT, radius=0)
        if (width := groove.width * bar.probability) >= 0.5:
            fill = mix(GOLD if bar.is_chosen else SKY, NIGHT, 0.55 * is_tight)
            painter.box(groove._replace(width=width), fill, radius=0)
        paint = GOLD if bar.is_chosen else INK
        painter.text(bar.name, name.left, name.y, size, paint, room=name.width)
        if has_probabilities:
            paint = paint if bar.probability >= 0.005 else FAINT
            painter.text(f"{bar.probability:.0%}", share.right, share.y, size, paint, "midright")


def note_height(episode: Episode, width: float) -> float:
    """Of the note on what the values mean, under charts of this width."""
    lines = texts.wrap(episode.value_note, _NOTE_SIZE, int(width - 24))[:_NOTE_LINES]
    return 1.4 * _NOTE_SIZE * len(lines) + 1 if episode.values and episode.value_note else 0


def draw_charts(painter: Painter, area: Area, episode: Episode, moment: Moment) -> None:
    """The value and the reward around the present step. Without a value, the return."""
    step = moment.step
    episode.play_to(max(step + _STEPS_AHEAD, _STEPS_SHOWN))
    last = min(max(step + _STEPS_AHEAD, _STEPS_SHOWN), episode.steps)
    first = max(last - _STEPS_SHOWN, 0)
    totals = np.array(episode.totals[first : last + 1])
    upper = (
        ("Value", np.array(episode.values[first:last])) if episode.values else ("Return", totals)
    )
    series = ((*upper, SKY), ("Reward", np.diff(totals), MINT))
    note = note_height(episode, area.width)
    panels = area.cut_top((area.height - 6 + note) / 2, 6)
    for panel, (name, values, paint) in zip(panels, series, strict=True):
        now = values[step - first : step - first + 1]
        room = painter.panel(panel, name, "".join(f"{value:z.2f}" for value in now))
        room = room._replace(top=room.top - 4, height=room.height + 8)
        if name == "Value":
            lines, room = room.cut_top(note)
            painter.paragraph(episode.value_note, lines, _NOTE_SIZE, FAINT)
        chart = Chart.draw(painter, room, (first, last), round_range(values), "step")
        chart.curve(painter, first + np.arange(len(values)), values, paint)
        marks = [(failure, CORAL) for failure in episode.failures if first <= failure <= last]
        for at, colour in [*marks, (step, GOLD)]:
            painter.line(chart.points(np.full(2, at), np.array(chart.up)), colour)
