"""The pages of an activated customer's own numbers: home, runs and what was set aside."""

from bisect import bisect_left
from functools import cache
from typing import NamedTuple
from zoneinfo import available_timezones

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from onefold_common.contracts.profiles import Overrule, SetAside
from onefold_common.profiles.reader import ProfileReader
from onefold_common.warehouse.protocol import Warehouse
from onefold_gateway.overviews import SharedOverviews
from onefold_gateway.web.paging import Searched
from onefold_gateway.web.visit import ActiveVisit, AnyVisit

router = APIRouter()

SET_ASIDE_AT_HOME = 5
SET_ASIDE_PER_PAGE = 50
_SIZE_BANDS = (1, 2, 3, 4, 5, 10, 20, 50, 200)  # the largest size in each


class SizeBand(NamedTuple):
    label: str
    profiles: int


def size_bands(profile_sizes: dict[int, int]) -> list[SizeBand]:
    """From one identifier up to the band of the largest profile."""
    counts = [0] * (len(_SIZE_BANDS) + 1)
    for size, profiles in profile_sizes.items():
        counts[bisect_left(_SIZE_BANDS, size)] += profiles
    labels = [
        str(top) if top == below + 1 else f"{below + 1}–{top}"
        for below, top in zip((0, *_SIZE_BANDS), _SIZE_BANDS, strict=False)
    ]
    bands = list(map(SizeBand, [*labels, f"{_SIZE_BANDS[-1] + 1}+"], counts))
    return bands[: bisect_left(_SIZE_BANDS, max([5, *profile_sizes])) + 1]


@cache
def _time_zones() -> list[str]:
    return ["UTC", *sorted(available_timezones() - {"UTC"})]


@router.get("/pulse")
async def pulse(visit: AnyVisit) -> Response:
    return PlainTextResponse(visit.pulse)


@router.get("/welcome")
async def welcome(visit: AnyVisit) -> Response:
    return visit.expect(visit.activated).render("home/welcome.html")


@router.get("/")
async def home(visit: AnyVisit) -> Response:
    return visit.expect(visit.landing == "/").render("home/home.html", time_zones=_time_zones())


@router.get("/overview")
async def overview(visit: ActiveVisit, overviews: SharedOverviews) -> Response:
    found = await overviews.of(visit.workspace)
    return visit.render("home/overview.html", overview=found, bands=size_bands(found.profile_sizes))


@router.get("/runs")
async def runs(visit: ActiveVisit, search: Searched) -> Response:
    return visit.render("home/runs.html", page=search.page(visit.resolution.runs, 50))


@router.get("/set-aside")
async def set_aside(visit: ActiveVisit, search: Searched) -> Response:
    return visit.render("home/set_aside.html", number=search.number)


@router.get("/set-aside/values")
async def set_aside_values(visit: ActiveVisit, search: Searched, brief: bool = False) -> Response:
    size = SET_ASIDE_AT_HOME if brief else SET_ASIDE_PER_PAGE

    def read(warehouse: Warehouse) -> tuple[list[SetAside], list[Overrule]]:
        reader = ProfileReader(warehouse)
        values = reader.set_aside(size + 1, (search.number - 1) * size)
        return values, [] if brief else reader.overrules()

    values, overrules = await visit.workspace.in_profiles(read)
    return visit.render(
        "home/set_aside_values.html",
        values=values[:size],
        more=len(values) > size,
        overrules=overrules,
        brief=brief,
        number=search.number,
    )
