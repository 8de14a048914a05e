"""DuckDB's errors in plain words. Its own texts quote data values, so none is passed on."""

import duckdb

from onefold_common.errors import BadInput, Cancelled, OnefoldError, Outage

_REFUSALS = ("Permission denied", "Read-only file system", "File too large", "Disk quota exceeded")


def explained(error: duckdb.Error) -> OnefoldError:
    kind = type(error).__name__
    if isinstance(error, duckdb.InterruptException):
        return Cancelled("The work was cancelled.")
    if isinstance(error, duckdb.OutOfMemoryException):
        return OnefoldError(
            "DuckDB ran out of memory or of disk space to spill to.",
            "Raise ONEFOLD_MEMORY_LIMIT or free some disk space.",
        )
    if "No space left" in str(error):
        return OnefoldError("The disk is full.", "Free some space and run again.")
    writes = isinstance(error, duckdb.TransactionException) or "Could not write" in str(error)
    if writes and (refusal := next((text for text in _REFUSALS if text in str(error)), None)):
        return OnefoldError(f"The target cannot be written: {refusal}.")
    if isinstance(error, duckdb.TransactionException):
        return Outage("Another run was writing to the target.", "Run again.")
    if type(error) is duckdb.Error or isinstance(  # Parquet's decoder raises the bare kind
        error, duckdb.IOException | duckdb.ConversionException | duckdb.InvalidInputException
    ):
        return BadInput(
            f"A file is damaged or holds a value that does not fit its column ({kind}).",
            "Check that it is whole, and that nothing is writing to it.",
        )
    return OnefoldError(f"DuckDB could not run a query ({kind}).")
