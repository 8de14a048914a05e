"""The `onefold` command. Each subcommand's module is imported only when it runs."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from onefold.terminal import complain
from onefold_common.errors import BadInput, OnefoldError

FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_TOO_MANY = "Too many arguments. Quote a value that holds spaces."

_COMMANDS = {
    "demo": "server_commands:demo",
    "serve": "server_commands:serve",
    "analyze": "analyze:analyze",
    "reconcile": "reconcile:reconcile",
    "explain": "explain:explain",
    "set-aside": "verdicts:set_aside",
    "block": "verdicts:block",
    "trust": "verdicts:trust",
    "clear": "verdicts:clear",
    "erase": "verdicts:erase",
    "dead-letters": "dead_letters:app",
}


def main() -> NoReturn:
    if sys.argv[1:2] not in (["serve"], ["demo"]):
        gc.set_threshold(1_000_000)  # a short command makes many objects and little garbage
    status = run(sys.argv[1:])
    gc.freeze()  # spares the interpreter a last collection
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    try:
        _app(arguments)(arguments, print_error=False, exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        command = [name for name in arguments[:1] if name in _COMMANDS]
        cause = _TOO_MANY if isinstance(error, UnusedCliTokensError) else error  # it quotes them
        complain(f"{cause} See `{' '.join(['onefold', *command])} --help`.")
        return BAD_INPUT
    except KeyboardInterrupt:
        complain("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return PIPE_CLOSED
    except OnefoldError as error:
        complain(str(error))
        return BAD_INPUT if isinstance(error, BadInput) else FAILED
    except Exception:
        _report_crash()
        return FAILED
    return 0


def _app(arguments: Sequence[str]) -> App:
    app = App(
        name="onefold",
        help="One profile per real person, inside your own warehouse.",
        version=_version,
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    wanted = [name for name in arguments[:1] if name in _COMMANDS] or list(_COMMANDS)
    for name in wanted:
        module, _, attribute = _COMMANDS[name].partition(":")
        app.command(getattr(import_module(f"onefold.{module}"), attribute), name=name)
    return app


def _version() -> str:
    from importlib.metadata import version

    return version("onefold")


def _report_crash() -> None:
    """Through the log, which keeps an exception's frames and drops its text: that may hold data."""
    import structlog

    from onefold_common.logging import configure_logging

    configure_logging()
    structlog.get_logger().exception("unexpected failure")
    complain("Something went wrong inside onefold. Please report it, with the line above.")
