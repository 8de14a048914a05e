"""The Datasource Manager: the activated configuration and its changes."""

from fastapi import APIRouter

from onefold_common.contracts.base import Contract
from onefold_common.contracts.registry import (
    Additions,
    AddTables,
    CheckIntegrity,
    DiscoverTables,
    Discovery,
    DismissDiscovery,
    EditFields,
    EditRules,
    EditUserModel,
    FieldChanges,
    Integrity,
    RegistryView,
    RoleChanges,
    RuleChanges,
    SetRoles,
    UserModelChanges,
)
from onefold_gateway import junk
from onefold_gateway.problems import HttpProblem
from onefold_gateway.workspace import Editor, Reader, Workspace

router = APIRouter(prefix="/registry", tags=["registry"])


class Registered(Contract):
    version: int


async def latest_version(workspace: Workspace) -> Registered:
    return Registered(version=(await workspace.view(RegistryView)).version)


@router.get("")
async def read_registry(workspace: Reader) -> RegistryView:
    standing = await workspace.standing()
    if standing.registry.configuration is None:
        remedy = "Wait a moment." if standing.stage == "preparing" else "Finish the wizard first."
        raise HttpProblem("not_found", "No datasource is registered yet.", remedy)
    opened = workspace.junk_seal.opened(standing.registry.configuration)
    return standing.registry.but(configuration=opened)


@router.patch("/fields")
async def edit_fields(changes: FieldChanges, workspace: Editor) -> Registered:
    """Change labels, descriptions and visibility. They apply at once."""
    await workspace.send(EditFields, **dict(changes))
    return await latest_version(workspace)


@router.patch("/roles")
async def set_roles(changes: RoleChanges, workspace: Editor) -> Registered:
    """Set identifier roles. They apply from the next update."""
    await workspace.send(SetRoles, **dict(changes))
    return await latest_version(workspace)


@router.patch("/rules")
async def edit_rules(changes: RuleChanges, workspace: Editor) -> Registered:
    """Change guards, junk, profile size limits or the phone region, from the next update on."""
    edits = await junk.sealed(workspace, changes.edits)
    await workspace.send(EditRules, **dict(changes, edits=edits))
    return await latest_version(workspace)


@router.patch("/user-model")
async def edit_user_model(changes: UserModelChanges, workspace: Editor) -> Registered:
    """Change the fields of a merged profile. Only the user table is rebuilt."""
    await workspace.send(EditUserModel, **dict(changes))
    return await latest_version(workspace)


@router.post("/discovery")
async def discover(workspace: Editor) -> Discovery:
    """Analyse new tables, and new columns of onboarded ones."""
    await workspace.send(DiscoverTables)
    return await read_discovery(workspace)


@router.get("/discovery")
async def read_discovery(workspace: Reader) -> Discovery:
    if discovery := (await read_registry(workspace)).discovery:
        return discovery
    raise HttpProblem("not_found", "There is no discovery.", "Start one.")


@router.delete("/discovery", status_code=204)
async def dismiss_discovery(workspace: Editor) -> None:
    await workspace.send(DismissDiscovery)


@router.post("/tables")
async def add_tables(workspace: Editor, additions: Additions | None = None) -> Registered:
    """Confirm the discovery. The next update loads the history of what it adds."""
    additions = additions or Additions()
    edits = await junk.sealed(workspace, additions.edits)
    await workspace.send(AddTables, tables=additions.tables, edits=edits)
    return await latest_version(workspace)


@router.post("/integrity")
async def check_integrity(workspace: Editor) -> Integrity:
    """Compare the registry with the live dataset."""
    await workspace.send(CheckIntegrity)
    return await read_integrity(workspace)


@router.get("/integrity")
async def read_integrity(workspace: Reader) -> Integrity:
    return (await read_registry(workspace)).integrity
