"""A text file's lines, for finding its header and for saying where a fault lies."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice

from onefold_common.errors import BadInput
from onefold_common.warehouse.local.formats import broken
from onefold_common.warehouse.local.listing import File

MAX_ROW_BYTES = 16 << 20
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def lines(file: File, *, cut: bool = False) -> Iterator[str]:
    """With their line ends. Raises BadInput at one that is no text, or too long unless `cut`."""
    opener = gzip.open if file.gzipped else open
    try:
        with opener(
            file.path, "rt", encoding="utf-8-sig", errors="surrogateescape", newline=""
        ) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_ROW_BYTES), ""), 1):
                if _NOT_TEXT.search(line):
                    raise broken(file, "is not UTF-8 text", "Save it as UTF-8.", number)
                if len(line) == MAX_ROW_BYTES and not cut:
                    cause = f"is longer than {MAX_ROW_BYTES >> 20} MiB"
                    raise broken(file, cause, "Shorten that row.", number)
                yield line
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise broken(file, "is not a whole gzip file", "Compress or copy it again.") from None
    except OSError as error:
        raise broken(file, f"cannot be opened: {error.strerror}", "Let onefold read it.") from None


def ends_in_long_line(file: File) -> bool:
    if file.gzipped or file.size <= MAX_ROW_BYTES:
        return False
    with file.path.open("rb") as stream:
        stream.seek(-MAX_ROW_BYTES, os.SEEK_END)
        return not re.search(rb"[\r\n]", stream.read().rstrip())


def first_line(file: File) -> str:
    """The first that is not blank, stripped."""
    return next(filter(None, map(str.strip, lines(file, cut=True))), "")


def is_document(table: str, files: Sequence[File]) -> bool:
    """A lone .json file that holds one object, or nothing: a configuration, say."""
    if len(files) > 1 or files[0].name.lower() != f"{table}.json".lower():
        return False
    try:
        head = list(islice(filter(None, map(str.strip, lines(files[0], cut=True))), 2))
    except BadInput:
        return False
    return not head or (head[0].startswith("{") and not (head[1:] and head[0].endswith("}")))
