"""The registered configuration, as the file that the command line reads."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from onefold_common.contracts.checks import in_short
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.configuration_text import parse_configuration
from onefold_common.contracts.registry import UploadConfiguration
from onefold_common.editing.omissions import with_omitted_settings
from onefold_common.profiles.integrity import inspect_source
from onefold_gateway import junk
from onefold_gateway.api.registry import Registered, latest_version, read_registry
from onefold_gateway.problems import HttpProblem
from onefold_gateway.workspace import Editor, Reader, Workspace

router = APIRouter(prefix="/registry/configuration", tags=["registry"])

_FILE = {"schema": {"$ref": "#/components/schemas/Configuration"}}
_BODY = {"required": True, "content": {"application/json": _FILE, "application/yaml": _FILE}}


@router.get("", response_model=Configuration)
async def download(workspace: Reader) -> Response:
    registry = await read_registry(workspace)
    assert registry.configuration and registry.source
    origin = {"based_on": f"{registry.source.id}/{registry.version}"}
    return Response(
        registry.configuration.model_copy(update=origin).model_dump_json(indent=2),
        media_type="application/json",
        headers={"Content-Disposition": f'attachment; filename="onefold-{registry.version}.json"'},
    )


@router.put("", openapi_extra={"requestBody": _BODY})
async def upload(
    request: Request,
    workspace: Editor,
    revision: Annotated[
        int | None, Query(ge=0, description="For a file without `based_on`: the version last read.")
    ] = None,
) -> Registered:
    """Replace the configuration by one that renames, retypes and removes nothing."""
    registered, text = (await read_registry(workspace)).configuration, await request.body()
    assert registered
    parsed = await workspace.in_thread(lambda: parse_configuration(text, "The file"))
    uploaded = with_omitted_settings(parsed, registered)
    await _require_in_dataset(workspace, uploaded, _named(uploaded) - _named(registered))
    types = await junk.sealed(workspace, uploaded.identifier_types)
    uploaded = uploaded.but(identifier_types=types)
    await workspace.send(UploadConfiguration, configuration=uploaded, revision=revision)
    return await latest_version(workspace)


def _named(configuration: Configuration) -> set[str]:
    """Every table and `table.field` that a run would read."""
    names = {source for field in configuration.user_model or () for source in field.sources}
    for table in configuration.used_tables:
        fields = (table.time_column, *(field.name for field in table.fields))
        names.update([table.name], (f"{table.name}.{field}" for field in fields if field))
    return names


async def _require_in_dataset(
    workspace: Workspace, uploaded: Configuration, added: set[str]
) -> None:
    """A misspelt name, once registered, could never be taken out again."""
    if not added:
        return
    _, problems = await workspace.in_warehouse(
        lambda warehouse: inspect_source(warehouse.source, uploaded, None), with_source=True
    )
    lacking = [p.detail for p in problems if ".".join(filter(None, (p.table, p.field))) in added]
    if lacking:
        raise HttpProblem(
            "invalid",
            f"The schema is add-only, and the dataset lacks what this adds. {in_short(lacking)}",
            "Use the names that the dataset has: nothing can be renamed.",
        )
