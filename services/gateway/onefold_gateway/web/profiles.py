"""Looking a person up. The identifier comes in a body and stays out of every address."""

from fastapi import APIRouter, Response

from onefold_common.contracts.profiles import Profile
from onefold_common.profiles.reader import ProfileReader
from onefold_gateway.api.profiles import TypedIdentifier
from onefold_gateway.problems import HttpProblem
from onefold_gateway.web import profile_graph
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
    profile = await visit.workspace.in_profiles(lambda house: ProfileReader(house).example())
    if profile is None:
        raise HttpProblem("not_found", "There are no profiles yet.")
    return _show(visit, profile)


def _show(visit: Visit, profile: Profile) -> Response:
    return visit.render(
        "profiles/profile.html",
        profile=profile,
        model={field.name: field for field in visit.configuration.user_model or ()},
        graph=profile_graph.draw_graph(profile),
        node_size=(profile_graph.NODE_WIDTH, profile_graph.NODE_HEIGHT),
    )
