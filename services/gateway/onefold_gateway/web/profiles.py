"""Looking a person up. The identifier comes in a body and stays out of every address."""

from fastapi import APIRouter, Response

from onefold_common.contracts.configuration import IdentifierType
from onefold_common.contracts.profiles import Identifier, Profile
from onefold_common.profiles.reader import ProfileReader
from onefold_common.profiles.relations import profile_identifiers
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query
from onefold_gateway.api.profiles import TypedIdentifier
from onefold_gateway.problems import HttpProblem
from onefold_gateway.web import listings, profile_graph
from onefold_gateway.web.visit import ActiveVisit, Visit

router = APIRouter()


@router.get("/profiles")
async def lookup_form(visit: ActiveVisit) -> Response:
    types = sorted(visit.configuration.identifier_types, key=lambda each: each.role != "email")
    return visit.render("profiles/lookup.html", types=[each.name for each in types])


@router.post("/profiles")
async def look_up(visit: ActiveVisit, identifier: TypedIdentifier) -> Response:
    profile = await visit.workspace.in_profiles(
        lambda warehouse: ProfileReader(warehouse).profile(identifier)
    )
    if profile is None:
        return visit.render("profiles/nobody.html", identifier=identifier)
    return _show(visit, profile)


@router.get("/profiles/example")
async def example(visit: ActiveVisit) -> Response:
    """For someone who has no identifier to hand."""
    types = listings.identifier_types(visit.configuration)
    best, _ = max(types, key=lambda each: (each[0].role == "person", len(each[1])))
    profile = await visit.workspace.in_profiles(lambda house: _example(house, best))
    if profile is None:
        raise HttpProblem("not_found", f"No profile has a {best.name} yet.")
    return _show(visit, profile)


def _example(warehouse: Warehouse, kind: IdentifierType) -> Profile | None:
    """One with a few identifiers shows more than one with a single one, or with hundreds."""
    rows = warehouse.rows(
        query(
            """SELECT value
               FROM (SELECT type, value, COUNT(*) OVER (PARTITION BY bpp_user_id) AS size
                     FROM @identifiers)
               WHERE type = @type ORDER BY ABS(size - 3), value LIMIT 1""",
            identifiers=profile_identifiers(warehouse, kind.format),
            type=kind.name,
        )
    )
    reader = ProfileReader(warehouse)
    return reader.profile(Identifier(type=kind.name, value=rows[0][0])) if rows else None


def _show(visit: Visit, profile: Profile) -> Response:
    return visit.render(
        "profiles/profile.html",
        profile=profile,
        model={field.name: field for field in visit.configuration.user_model or ()},
        graph=profile_graph.draw_graph(profile),
        node_size=(profile_graph.NODE_WIDTH, profile_graph.NODE_HEIGHT),
    )
