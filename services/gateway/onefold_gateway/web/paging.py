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
    parameter: str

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
        return "?" + urlencode({**self.query, self.parameter: number})


class Search:
    def __init__(self, request: Request, text: str, number: int, parameter: str) -> None:
        self.text = text
        self.number = number
        self.query = dict(request.query_params)
        self._parameter = parameter
        self._words = text.casefold().split()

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
        return Page(shown, number, size, len(items), self.query, self._parameter)


_Text = Annotated[str, Query(max_length=2000)]
_Number = Annotated[int, Query(ge=1, le=10_000_000)]


async def _search(request: Request, q: _Text = "", page: _Number = 1) -> Search:
    return Search(request, q, page, "page")


async def _table_search(request: Request, table_q: _Text = "", table_page: _Number = 1) -> Search:
    return Search(request, table_q, table_page, "table_page")


Searched = Annotated[Search, Depends(_search)]
SearchedTables = Annotated[Search, Depends(_table_search)]  # for a second list on one page
