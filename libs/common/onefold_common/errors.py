"""Failures that a person can act on. Their text names causes and never holds a data value."""


class OnefoldError(Exception):
    """A failure whose message is safe to show and to log."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


class BadInput(OnefoldError):
    """The request, the configuration or the data is at fault: trying again cannot help."""


class UnreadableTable(BadInput):
    """One source table cannot be read. The others may be fine."""

    def __init__(self, table: str, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.table = table


class NotATable(UnreadableTable):
    """A file is blank, or in a format that onefold does not read."""


class OverBudget(OnefoldError):
    """A query would read more bytes than it may, or its cost cannot be known."""


class Outage(OnefoldError):
    """Something that onefold depends on is away for now: wait and try again."""


class Cancelled(OnefoldError):
    """The work is no longer wanted."""
