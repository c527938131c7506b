"""Where a screen is shown: in a widget if this is a notebook, and else in a window."""

from collections.abc import Callable

from jb_env.core.display.notebook import notebook_shell
from jb_env.core.display.window import NoScreenError, has_screen
from jb_env.ui.toolkit.screen import Program, Screen
from jb_env.ui.toolkit.window_host import run_in_window


def open_screen(start: Callable[[Screen], Program]) -> None:
    """In a notebook this returns at once. A window is waited for until it is closed."""
    if notebook_shell():
        from jb_env.ui.toolkit.notebook.host import WidgetHost

        WidgetHost(start)
    elif has_screen():
        run_in_window(start)
    else:
        raise NoScreenError
