"""The paths that Windows does not allow. Its own errors for them name no cause, or a wrong one."""

import errno
import os
import re
from pathlib import PureWindowsPath

IS_WINDOWS = os.name == "nt"
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|COM[1-9]|LPT[1-9]) *(\..*)?", re.IGNORECASE)
_FORBIDDEN = re.compile(r'[<>:"|?*\x00-\x1f]')
_LONGEST, _ROOM_FOR_SCRATCH = 260, 60
_TOO_LONG = (errno.ENOENT, errno.EINVAL, errno.ENAMETOOLONG)


def name_problem(path: str | os.PathLike[str]) -> str | None:
    """Why this system cannot have a file of this name, if it cannot."""
    parsed = PureWindowsPath(path)
    for part in parsed.parts[bool(parsed.anchor) :] if IS_WINDOWS else ():
        if device := _DEVICE.fullmatch(part):
            return f"Windows keeps the name {device[1]} for a device"
        if forbidden := _FORBIDDEN.search(part):
            return f"Windows allows no {forbidden[0]!r} in a name"
    return None


def is_too_long(path: str | os.PathLike[str], error: OSError) -> bool:
    """Whether Windows' limit on a path explains why this one, or its scratch file, failed."""
    length = len(os.path.abspath(path)) + _ROOM_FOR_SCRATCH  # noqa: PTH100 (it collapses "..")
    return IS_WINDOWS and error.errno in _TOO_LONG and length >= _LONGEST
