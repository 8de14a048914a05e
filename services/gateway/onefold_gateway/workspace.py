"""All that a route may reach, already held to the signed-in user's customer."""

import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Depends, Header, Query, Request
from structlog.contextvars import get_contextvars

from onefold_common.connections.managing import Connections
from onefold_common.connections.opening import open_datasource
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.envelope import NAME_PATTERN, Command, CommandRefused, new_id, now
from onefold_common.contracts.registry import RegistryView
from onefold_common.contracts.resolution import ResolutionView
from onefold_common.contracts.views import View
from onefold_common.contracts.wizard import WizardView
from onefold_common.contracts.work import PATIENCE, SILENCE, Failure
from onefold_common.messaging.client import Client
from onefold_common.profiles.published import from_one_state
from onefold_common.sealed_junk import JunkSeal
from onefold_common.warehouse.protocol import Warehouse
from onefold_gateway.access import User
from onefold_gateway.problems import HttpProblem
from onefold_gateway.turns import Turns

T = TypeVar("T")
ViewT = TypeVar("ViewT", bound=View)
Stage = Literal[
    "not_connected", "analysing", "drafting", "preparing", "loading", "history_loading", "live"
]

_NEVER_PREPARED = Failure(
    cause=SILENCE.cause,
    remedy="Ask your operator whether every service is running and whether there are dead letters, "
    "or start over.",
)


@dataclass(frozen=True)
class Standing:
    """The services' views, less whatever is left of a datasource that was started over."""

    wizard: WizardView
    registry: RegistryView
    resolution: ResolutionView

    @property
    def stage(self) -> Stage:
        if self.wizard.stage != "activated":
            return self.wizard.stage
        return "preparing" if self.resolution.stage == "inactive" else self.resolution.stage

    @property
    def partial(self) -> bool:
        """Whether the first reconciliation is still to finish."""
        return self.stage not in ("history_loading", "live")


@dataclass(frozen=True)
class Workspace:
    client: Client
    user: User
    turns: Turns
    datasource: str = ""  # that the sender of a command has in mind
    idempotency_key: str | None = None

    @property
    def connections(self) -> Connections:
        """Its calls block: pass them to `in_thread`."""
        return Connections(self.client.settings, self.client.blocking_redis, self.user.customer)

    @property
    def junk_seal(self) -> JunkSeal:
        return JunkSeal(self.client.settings, self.user.customer)

    async def view(self, kind: type[ViewT]) -> ViewT:
        return await self.client.view(kind, self.user.customer)

    async def standing(self) -> Standing:
        wizard = await self.view(WizardView)
        if wizard.stage != "activated" or wizard.source is None:
            return Standing(wizard, RegistryView(), ResolutionView())
        registry, resolution = await self.view(RegistryView), await self.view(ResolutionView)
        if resolution.datasource != wizard.source.id:
            # Word of the activation has not arrived, so no service can report that it is late.
            is_late = wizard.activated_at and now() - wizard.activated_at > PATIENCE
            resolution = ResolutionView(failure=_NEVER_PREPARED if is_late else None)
        return Standing(
            wizard, registry if registry.source == wizard.source else RegistryView(), resolution
        )

    async def send(self, kind: type[Command], /, **fields: Any) -> None:
        """Returns once the command's owner has accepted it, and its view shows the change."""
        envelope = {"customer": self.user.customer, "actor": self.user.name, "role": self.user.role}
        defaults = {
            "id": self._command_id(kind),
            "datasource": self.datasource,
            "correlation_id": get_contextvars().get("correlation_id", ""),
        }
        answer = await self.client.ask(kind(**defaults | fields | envelope))
        if answer is None:
            raise HttpProblem(
                "pending",
                "The request is queued, but has not been answered yet.",
                "Look again shortly to see whether it took effect.",
            )
        if isinstance(answer, CommandRefused):
            raise HttpProblem(answer.code, answer.reason, answer.remedy)

    async def in_thread(self, work: Callable[[], T]) -> T:
        return await self.turns.run(self.user.customer, work)

    async def ready_source(self) -> Datasource:
        standing = await self.standing()
        source = standing.wizard.source
        if source is None or standing.resolution.stage in ("inactive", "preparing"):
            raise HttpProblem(
                "conflict", "The workspace is not ready yet.", "Activate, and wait a moment."
            )
        return source

    def opening(
        self, source: Datasource, *, with_source: bool = False
    ) -> AbstractContextManager[Warehouse]:
        """It blocks: call it in `in_thread`."""
        settings, redis = self.client.settings, self.client.blocking_redis
        return open_datasource(settings, redis, self.user.customer, source, with_source=with_source)

    async def in_warehouse(self, work: Callable[[Warehouse], T], *, with_source: bool = False) -> T:
        """Run `work` on the activated datasource's warehouse. Nothing that it reads is kept."""
        source = await self.ready_source()

        def opened() -> T:
            with self.opening(source, with_source=with_source) as warehouse:
                return work(warehouse)

        return await self.in_thread(opened)

    async def in_profiles(self, read: Callable[[Warehouse], T]) -> T:
        """`in_warehouse` for reading: all of it from one published state of this datasource."""
        source = await self.ready_source()
        return await self.in_warehouse(lambda house: from_one_state(house, source.id, read))

    def _command_id(self, kind: type[Command]) -> str:
        if self.idempotency_key is None:
            return new_id()
        scope = f"{kind.__name__}\n{self.user.name}\n{self.idempotency_key}"
        return hashlib.sha256(scope.encode()).hexdigest()[:32]


async def _reader(request: Request) -> Workspace:
    return Workspace(request.app.state.client, request.state.user, request.app.state.turns)


Reader = Annotated[Workspace, Depends(_reader)]


async def _editor(
    reader: Reader,
    datasource: Annotated[
        str,
        Query(
            max_length=200,
            pattern=NAME_PATTERN,
            description="If given, the request is refused once this datasource is started over.",
        ),
    ] = "",
    idempotency_key: Annotated[
        str | None, Header(max_length=200, description="Repeats with one key take effect once.")
    ] = None,
) -> Workspace:
    if not reader.user.can_edit:
        raise HttpProblem("forbidden", "Viewers cannot change anything.", "Ask an editor.")
    return Workspace(reader.client, reader.user, reader.turns, datasource, idempotency_key)


Editor = Annotated[Workspace, Depends(_editor)]
