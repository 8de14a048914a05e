"""The `onefold` command. Each subcommand's module is imported only when it runs."""

import errno
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from onefold.command_line import parse
from onefold.terminal import complain
from onefold_common.errors import BadInput, OnefoldError

FAILED, BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141

# DuckDB's allocator returns freed memory after a second, and the next step faults it in again.
# With fewer arenas, one thread reuses more of what another freed.
_KEEP_MEMORY = (
    "dirty_decay_ms:-1,cache_oblivious:false,lg_extent_max_active_fit:20,"
    f"narenas:{max(1, (os.cpu_count() or 1) // 2)}"
)


def main() -> NoReturn:
    arguments = sys.argv[1:]
    if arguments[:1] in (["serve"], ["demo"], ["dead-letters"]):
        sys.exit(run(arguments))
    gc.set_threshold(1_000_000)  # a short command makes many objects and little garbage
    sys.setswitchinterval(0.00001)  # or the thread that feeds DuckDB waits 5 ms a step
    sys.setdlopenflags(os.RTLD_LAZY)  # a run calls few of the libraries' functions
    os.environ.setdefault("DUCKDB_JE_MALLOC_CONF", _KEEP_MEMORY)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it searches every package
    status = run(arguments, starts_duckdb=not any("bigquery://" in word for word in arguments))
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)  # all is closed, and taking the interpreter apart is slow


def run(arguments: Sequence[str], *, starts_duckdb: bool = False) -> int:
    try:
        command, values = parse(list(arguments))
        if starts_duckdb:
            from onefold_common.warehouse.duckdb_instance import start_ahead

            start_ahead()
        module, _, function = command.function.partition(".")
        getattr(import_module(f"onefold.{module}"), function)(**values)
        sys.stdout.flush()
    except KeyboardInterrupt:
        complain("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return PIPE_CLOSED
    except OnefoldError as error:
        complain(str(error))
        return BAD_INPUT if isinstance(error, BadInput) else FAILED
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            complain("The disk is full. Free some space and run again.")
        else:
            _report_crash()
        return FAILED
    return 0


def _report_crash() -> None:
    """Through the log, which keeps an exception's frames and drops its text: that may hold data."""
    import structlog

    from onefold_common.logging import configure_logging

    configure_logging()
    structlog.get_logger().exception("unexpected failure")
    complain("Something went wrong inside onefold. Please report it, with the line above.")
