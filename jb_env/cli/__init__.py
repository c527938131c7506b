"""The jb-env command."""

import contextlib
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from numba.core import event

from jb_env import __version__
from jb_env.cli.commands.bench import bench
from jb_env.cli.commands.check import check
from jb_env.cli.commands.compare import compare
from jb_env.cli.commands.difficulty import difficulty
from jb_env.cli.commands.edit import edit
from jb_env.cli.commands.evaluate import evaluate
from jb_env.cli.commands.export import export
from jb_env.cli.commands.gauntlet import gauntlet
from jb_env.cli.commands.generate import generate
from jb_env.cli.commands.listing import list_ids
from jb_env.cli.commands.play import play
from jb_env.cli.commands.record import record
from jb_env.cli.commands.share import share
from jb_env.cli.commands.train import train
from jb_env.cli.commands.watch import watch
from jb_env.cli.flags import MismatchFlag
from jb_env.cli.output import SafeOutput
from jb_env.gamekit.registry import load_plugins
from jb_env.util.errors import LevelWarning, MissingExtraError, UserError
from jb_env.util.importing import import_source

USER_ERROR = 2

app = typer.Typer(
    help="Fast reinforcement-learning environments.\n\nTry: jb-env watch JB-Sky-v0",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _before_any_command(
    context: typer.Context,
    modules: Annotated[
        list[str] | None,
        typer.Option(
            "--import",
            metavar="MODULE",
            help="First import this module or .py file, which registers your own game.",
        ),
    ] = None,
    allow_mismatch: MismatchFlag = False,
) -> None:
    load_plugins()
    for module in modules or ():
        import_source(module)


app.command("list")(list_ids)
for _command in (
    train,
    evaluate,
    compare,
    gauntlet,
    watch,
    play,
    edit,
    check,
    generate,
    difficulty,
    record,
    share,
    export,
    bench,
):
    app.command()(_command)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. A user's mistake gets one line and the exit status 2."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words == ["--version"]:
        print(f"jb-env {__version__}")
        return 0
    with (
        contextlib.redirect_stdout(SafeOutput(sys.stdout)),
        warnings.catch_warnings(),
        event.install_listener("numba:compile", _CompileNotice()),
    ):
        warnings.simplefilter("default", LevelWarning)
        warnings.showwarning = _show_warning
        try:
            # Given None, Typer reads the command line itself, and on Windows expands *.replay.
            given = None if arguments is None else words
            return int(
                app(given if words else ["--help"], prog_name="jb-env", standalone_mode=False) or 0
            )
        except typer.TyperException as error:
            cause = error.format_message() if hasattr(error, "format_message") else error
            message = f"{str(cause).rstrip('.')}. See jb-env --help."
        except (UserError, MissingExtraError, OSError) as error:
            message = str(error)
        except MemoryError:
            message = "there is not enough memory; use fewer envs, steps or episodes"
    print("error:", *message.split("\n"), file=SafeOutput(sys.stderr))
    return USER_ERROR


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Tells a person at a terminal, once, why nothing happens yet."""

    _told = False

    def on_start(self, _: object) -> None:
        if not self._told and sys.stderr.isatty():
            print("Compiling, on first use only...", file=sys.stderr)
        self._told = True

    def on_end(self, _: object) -> None:
        pass


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=SafeOutput(sys.stderr))
