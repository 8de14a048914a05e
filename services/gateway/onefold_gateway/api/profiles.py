"""Profiles and identifiers, read from the warehouse on request. Values travel in bodies only."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field
from pydantic_core import to_json

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Name
from onefold_common.contracts.profiles import (
    Identifier,
    Link,
    Overrule,
    Overview,
    Profile,
    SetAside,
    Verdict,
)
from onefold_common.contracts.resolution import ApplyVerdict
from onefold_common.editing.history import require_current
from onefold_common.profiles.inbox import submit_verdict
from onefold_common.profiles.published import published_revision
from onefold_common.profiles.reader import ProfileReader
from onefold_common.warehouse.protocol import Warehouse
from onefold_gateway.overviews import SharedOverviews
from onefold_gateway.problems import HttpProblem
from onefold_gateway.workspace import Editor, Reader

router = APIRouter(tags=["profiles"])


class TypedIdentifier(Identifier):
    type: Name
    value: Annotated[str, Field(min_length=1, max_length=2048, pattern=r"^[^\x00]*$")]


class Ends(Contract):
    start: TypedIdentifier
    end: TypedIdentifier


class Ruling(TypedIdentifier):
    verdict: Verdict


class Filed(Contract):
    inbox_row: str


@router.get("/profiles/overview")
async def overview(workspace: Reader, overviews: SharedOverviews) -> Overview:
    return await overviews.of(workspace)


@router.post("/profiles/lookup", response_model=Profile)
async def look_up(identifier: TypedIdentifier, workspace: Reader) -> Response:
    profile = await workspace.in_profiles(lambda house: ProfileReader(house).profile(identifier))
    if profile is None:
        raise HttpProblem("not_found", "No profile holds that identifier.")
    # A profile field can hold whatever a warehouse can: raw bytes, NaN, an interval.
    body = to_json(dict(profile), bytes_mode="base64", inf_nan_mode="null", fallback=str)
    return Response(body, media_type="application/json")


@router.post("/profiles/chain")
async def chain(ends: Ends, workspace: Reader) -> tuple[Link, ...]:
    """The shortest chain of links between two identifiers of one profile."""
    links = await workspace.in_profiles(
        lambda warehouse: ProfileReader(warehouse).chain(ends.start, ends.end)
    )
    if links is None:
        raise HttpProblem("not_found", "No profile holds both identifiers.")
    return links


@router.get("/set-aside")
async def set_aside(
    workspace: Reader,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> list[SetAside]:
    return await workspace.in_profiles(lambda house: ProfileReader(house).set_aside(limit, offset))


@router.get("/overrules")
async def overrules(workspace: Reader) -> list[Overrule]:
    return await workspace.in_profiles(lambda warehouse: ProfileReader(warehouse).overrules())


@router.post("/verdicts")
async def give_verdict(ruling: Ruling, workspace: Editor) -> Filed:
    """Block, trust or clear a value, or erase its person. An update starts and applies it."""
    source = await workspace.ready_source()
    require_current(workspace.datasource, source)  # a filed row is acted on, command or no command

    def file(warehouse: Warehouse) -> str:
        published_revision(warehouse, source.id)
        return submit_verdict(warehouse, ruling.verdict, ruling)

    row = await workspace.in_warehouse(file)
    await workspace.send(ApplyVerdict, datasource=source.id, verdict=ruling.verdict, inbox_row=row)
    return Filed(inbox_row=row)
