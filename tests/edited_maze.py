"""The manual's maze, with changes."""

from kit import EXAMPLES

MAZE = EXAMPLES / "maze.py"


def edited(*changes):
    """Define it as a notebook's cell does, without a file. Give pairs of old and new text."""
    source = MAZE.read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    exec(compile(source, "<cell>", "exec"), scope := {"__name__": "__main__"})
    return scope
