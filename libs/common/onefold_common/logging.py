"""One log format for onefold and its libraries, with no room for a data value.

Libraries quote their input in messages and exceptions. So of a foreign exception only the type
and the frames are kept, and of a foreign log line only the place that wrote it.
"""

import logging
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

import structlog
from structlog.typing import EventDict, Processor

from onefold_common.errors import OnefoldError

# These see neither warehouse rows nor request bodies, and their text explains an outage.
QUOTABLE_LOGGERS = ("aiokafka", "uvicorn.error")
REPEAT_SECONDS = 10


def configure_logging(level: str = "info") -> None:
    """Write JSON lines to standard error, or readable lines if that is a terminal."""
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _describe_exception,
    ]
    renderer: Processor = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[*shared, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[_withhold_foreign_text, *shared], processor=renderer
        )
    )
    handler.addFilter(_Repeats())
    logging.getLogger("onefold.faststream").setLevel(logging.ERROR)  # onefold creates the topics
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    sys.excepthook = lambda _type, error, _traceback: _log_uncaught(error)
    threading.excepthook = lambda failure: _log_uncaught(failure.exc_value)
    sys.unraisablehook = lambda failure: _log_uncaught(failure.exc_value)


class _Repeats(logging.Filter):
    """In an outage, Kafka's client writes the same few lines a hundred times a second."""

    def __init__(self) -> None:
        self._written: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka"):
            return True
        place = (record.pathname, record.lineno)
        if record.created < self._written.get(place, 0) + REPEAT_SECONDS:
            return False
        self._written[place] = record.created
        return True


def _log_uncaught(error: BaseException | None) -> None:
    structlog.get_logger().error("uncaught exception", exc_info=error)


def _withhold_foreign_text(_logger: Any, _method: str, event: EventDict) -> EventDict:
    record: logging.LogRecord = event["_record"]
    event["logger"] = record.name
    if not record.name.startswith(QUOTABLE_LOGGERS):
        event["event"] = f"library message from {record.filename}:{record.lineno}"
    return event


def _describe_exception(_logger: Any, _method: str, event: EventDict) -> EventDict:
    info = event.pop("exc_info", None)
    if info is True:
        info = sys.exc_info()
    error = info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        event["error"] = describe(error)
        event["frames"] = [
            f"{'/'.join(Path(frame.f_code.co_filename).parts[-2:])}:{line} {frame.f_code.co_name}"
            for frame, line in traceback.walk_tb(error.__traceback__)
        ]
    return event


def describe(error: BaseException) -> str:
    """What may be said of an exception: its type, and its text only if onefold wrote it."""
    name = type(error).__name__
    if isinstance(error, BaseExceptionGroup):
        return f"{name}({', '.join(map(describe, error.exceptions))})"
    return f"{name}: {error}" if isinstance(error, OnefoldError) else name
