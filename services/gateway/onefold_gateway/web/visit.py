"""Who is looking at a page, and which pages their customer's stage allows."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request, Response

from onefold_common.connections.store import WHOLE_ROOT
from onefold_common.contracts.configuration import Configuration
from onefold_gateway.access import User
from onefold_gateway.web.formatting import anchor
from onefold_gateway.web.rendering import render
from onefold_gateway.workspace import Reader, Standing, Workspace


class Elsewhere(Exception):
    """The page is not for the customer's present stage."""

    def __init__(self, path: str) -> None:
        self.path = path


@dataclass(frozen=True)
class Visit(Standing):
    workspace: Workspace
    section: str  # the first part of the page's path

    @property
    def user(self) -> User:
        return self.workspace.user

    @property
    def can_edit(self) -> bool:
        return self.user.can_edit

    @property
    def activated(self) -> bool:
        return self.wizard.stage == "activated"

    @property
    def dataset(self) -> str:
        """As a heading names it."""
        name = self.wizard.source.dataset if self.wizard.source else ""
        return WHOLE_ROOT.name if name == WHOLE_ROOT.path else name

    @property
    def configuration(self) -> Configuration:
        """The draft, or what was registered."""
        if configuration := self.wizard.draft or self.registry.configuration:
            return configuration
        raise Elsewhere(self.landing)

    @property
    def landing(self) -> str:
        if self.stage == "drafting":
            return f"/wizard/{self.wizard.step}"
        if self.activated and (self.stage == "preparing" or not self.registry.configuration):
            return "/welcome"
        return {"not_connected": "/connect", "analysing": "/analysis"}.get(self.stage, "/")

    @property
    def pulse(self) -> str:
        """Changes whenever an open page should be drawn again."""
        wizard, registry, runs = self.wizard, self.registry, self.resolution
        discovery = registry.discovery and registry.discovery.analysis
        return anchor(
            (self.stage, wizard.source, wizard.revision, wizard.analysis, wizard.preview),
            (registry.version, discovery, registry.integrity),
            (
                runs.next_update,
                runs.running,
                runs.progress,
                runs.counts,
                runs.failure,
                self.published,
            ),
        )

    @property
    def published(self) -> str:
        """Changes whenever the warehouse holds something new."""
        runs = self.resolution
        return anchor(runs.counts, [(run.number, run.started_at) for run in runs.runs[:1]])

    def expect(self, is_right_stage: object) -> "Visit":
        if not is_right_stage:
            raise Elsewhere(self.landing)
        return self

    def render(self, template: str, /, **values: object) -> Response:
        return render(template, 200, visit=self, **values)


async def _any(request: Request, workspace: Reader) -> Visit:
    standing = await workspace.standing()
    section = "/" + request.scope["path"].split("/")[1]
    return Visit(standing.wizard, standing.registry, standing.resolution, workspace, section)


AnyVisit = Annotated[Visit, Depends(_any)]


async def _drafting(visit: AnyVisit) -> Visit:
    return visit.expect(visit.stage == "drafting")


async def _active(visit: AnyVisit) -> Visit:
    return visit.expect(visit.registry.configuration)


DraftingVisit = Annotated[Visit, Depends(_drafting)]
ActiveVisit = Annotated[Visit, Depends(_active)]
