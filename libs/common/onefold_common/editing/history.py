"""Who changed what lately, so that nobody overwrites a change that they have not seen."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from onefold_common.contracts.base import Contract
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.envelope import Command
from onefold_common.editing.workbench import Missing
from onefold_common.messaging.effects import Refused

REMEMBERED = 200
MAX_SUBJECTS = 5_000  # of one change; a larger one counts as a change of everything

_RELOAD = "Reload to see their change, then make yours again if it is still needed."
T = TypeVar("T")


class Author(Contract):
    actor: str
    editor: str  # one browser tab, say

    @classmethod
    def of(cls, command: Command, editor: str | None) -> "Author":
        return cls(actor=command.actor, editor=editor or command.id)


class Change(Contract):
    revision: int
    author: Author
    subjects: tuple[str, ...] | None  # None if not kept: it may have been anything


class History(Contract):
    changes: tuple[Change, ...] = ()

    def attempt(self, work: Callable[[], T], author: Author, seen: int) -> T:
        """Run `work`. If it misses something, the likely cause is a change that was not seen."""
        try:
            return work()
        except Missing as missing:
            if unseen := self._unseen(author, seen):
                cause = f"{missing.cause} {unseen[-1].author.actor} has made changes meanwhile."
                raise Refused("conflict", cause, _RELOAD) from None
            raise

    def record(
        self, subjects: Iterable[str], author: Author, seen: int, revision: int
    ) -> "History":
        """Add a change made by someone who had read revision `seen`, unless it conflicts."""
        touched = tuple(subjects)
        if overtaken := self.clash(touched, author, seen):
            raise Refused("conflict", f"{overtaken} since you last looked.", _RELOAD)

        kept = touched if len(touched) <= MAX_SUBJECTS else None
        changes = (*self.changes, Change(revision=revision, author=author, subjects=kept))
        return History(changes=(*_forgotten(changes[:-REMEMBERED]), *changes[-REMEMBERED:]))

    def clash(self, subjects: Iterable[str], author: Author, seen: int) -> str | None:
        """Who has changed which of these subjects after revision `seen`, in words."""
        wanted = set(subjects)
        for change in reversed(self._unseen(author, seen)):
            if change.subjects is None:
                return "Much has changed"
            if subject := next((each for each in change.subjects if each in wanted), None):
                return f"{change.author.actor} has changed {subject}"
        return None

    def _unseen(self, author: Author, seen: int) -> list[Change]:
        return [each for each in self.changes if each.revision > seen and each.author != author]


def _forgotten(changes: tuple[Change, ...]) -> list[Change]:
    """The last change of the last two authors: whoever asks, one of these is someone else's."""
    last = {change.author: change for change in changes}
    kept = sorted(last.values(), key=lambda change: change.revision)[-2:]
    return [change.but(subjects=None) for change in kept]


def require_current(datasource: str, source: Datasource | None) -> None:
    """Refuse what was meant for a datasource that has been started over."""
    if datasource and not (source and source.id == datasource):
        raise Refused("conflict", "Someone has started over.", "Reload to see where things stand.")
