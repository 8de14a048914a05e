"""Search and paging, which keep a page small however large the schema is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar
from urllib.parse import urlencode

from fastapi import Depends, Query, Request

Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: Sequence[Item]
    number: int
    size: int
    total: int
    query: Mapping[str, str]

    @property
    def count(self) -> int:
        return -(-self.total // self.size)

    @property
    def first(self) -> int:
        return (self.number - 1) * self.size + 1

    @property
    def last(self) -> int:
        return self.first + len(self.items) - 1

    def link(self, number: int) -> str:
        return "?" + urlencode({**self.query, "page": number})


class Search:
    """The `q` and `page` of an address."""

    def __init__(
        self,
        request: Request,
        q: Annotated[str, Query(max_length=2000)] = "",
        page: Annotated[int, Query(ge=1, le=10_000_000)] = 1,
    ) -> None:
        self.text = q
        self.number = page
        self.query = dict(request.query_params)
        self._words = q.casefold().split()

    def finds(self, *texts: str) -> bool:
        """Whether every word searched for occurs in one of `texts`."""
        if not self._words:
            return True
        haystack = "\n".join(texts).casefold()
        return all(word in haystack for word in self._words)

    def page(self, items: Sequence[Item], size: int) -> Page[Item]:
        """A page past the end, as after a removal, gives the last one."""
        number = max(1, min(self.number, -(-len(items) // size)))
        shown = items[(number - 1) * size : number * size]
        return Page(shown, number, size, len(items), self.query)


Searched = Annotated[Search, Depends()]
