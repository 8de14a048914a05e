"""The gate's view, and what goes with it, for the datasource that is active now."""

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.exports import Export, ExportKind, ExportsView
from onefold_common.contracts.filters import Filter
from onefold_common.exports.inbox import load_filter
from onefold_gateway.problems import HttpProblem
from onefold_gateway.workspace import Workspace


async def gate(workspace: Workspace) -> ExportsView:
    wizard = (await workspace.standing()).wizard
    view = await workspace.view(ExportsView)
    if wizard.source and wizard.source.id == view.datasource:
        return view
    return ExportsView(access_log=view.access_log)


async def configuration(workspace: Workspace) -> Configuration:
    registered = (await workspace.standing()).registry.configuration
    if registered is None:
        raise HttpProblem("conflict", "No datasource is active.", "Finish the wizard first.")
    return registered


async def export(workspace: Workspace, export_id: str, kind: ExportKind | None = None) -> Export:
    found = (await gate(workspace)).exports.get(export_id)
    if found is None or kind not in (None, found.definition.kind):
        raise HttpProblem("not_found", "There is no such export.", "It may have been deleted.")
    return found


async def filter_of(workspace: Workspace, of: Export) -> Filter:
    saved = of.definition.filter
    if saved is None:
        return Filter()
    return await workspace.in_warehouse(lambda warehouse: load_filter(warehouse, saved))
