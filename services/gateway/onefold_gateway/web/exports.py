"""The pages for audiences, signals and profile syncs."""

from dataclasses import dataclass
from typing import get_args

from fastapi import APIRouter
from fastapi.responses import Response

from onefold_common.contracts.exports import GATE_CLOSED, Export, ExportKind, Purpose
from onefold_common.exports.checks import accepts
from onefold_common.exports.destinations import DESTINATION_NAMES
from onefold_gateway.api.column_access import read_column_access
from onefold_gateway.exports import reading
from onefold_gateway.web.paging import Searched
from onefold_gateway.web.visit import ActiveVisit

router = APIRouter()

_PAGE_SIZE = 25


@dataclass(frozen=True)
class Section:
    kind: ExportKind
    path: str
    noun: str
    symbol: str
    lead: str


_SECTIONS = (
    Section(
        "audience",
        "/audiences",
        "audience",
        "people",
        "Groups of profiles, hashed and ready to upload to an ad platform.",
    ),
    Section(
        "signal",
        "/signals",
        "signal",
        "event",
        "Events such as purchases, each sent once, so that an ad platform learns what worked.",
    ),
    Section(
        "profile_sync",
        "/profile-syncs",
        "profile sync",
        "refresh",
        "Chosen profile fields, kept up to date for another system.",
    ),
)


def _add_pages(section: Section) -> None:
    shared = {"section": section, "gate_closed": GATE_CLOSED, "names": DESTINATION_NAMES}

    @router.get(section.path)
    async def listing(visit: ActiveVisit, search: Searched) -> Response:
        gate = await reading.gate(visit.workspace)
        exports = [e for e in gate.exports.values() if e.definition.kind == section.kind]
        found = [
            export
            for export in sorted(exports, key=lambda export: export.definition.name.casefold())
            if search.finds(
                export.definition.name, DESTINATION_NAMES[export.definition.destination]
            )
        ]
        return visit.render(
            "exports/list.html",
            **shared,
            gate=gate,
            exports=exports,
            search=search,
            page=search.page(found, _PAGE_SIZE),
            access=await read_column_access(visit.workspace)
            if section.kind == "profile_sync"
            else None,
            purposes=get_args(Purpose),
        )

    async def editor(visit: ActiveVisit, export: Export | None) -> Response:
        return visit.render(
            "exports/editor.html",
            **shared,
            gate=await reading.gate(visit.workspace),
            export=export,
            destinations={
                name: label
                for name, label in DESTINATION_NAMES.items()
                if accepts(name, section.kind)
            },
            tables=[t.name for t in visit.configuration.tables if t.type == "event"],
        )

    @router.get(f"{section.path}/new")
    async def new(visit: ActiveVisit) -> Response:
        return await editor(visit, None)

    @router.get(f"{section.path}/{{export_id}}")
    async def existing(visit: ActiveVisit, export_id: str) -> Response:
        export = await reading.export(visit.workspace, export_id, section.kind)
        return await editor(visit, export)


for _section in _SECTIONS:
    _add_pages(_section)
