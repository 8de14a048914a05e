"""wizard-state and schema-registry together, with the test standing in for the analyzer."""

import asyncio

import pytest

from onefold_common.contracts.analysis import AnalysisCompleted
from onefold_common.contracts.envelope import CommandAccepted
from onefold_common.contracts.registry import (
    RegistryView,
    SchemaChanged,
    SetRoles,
    UploadConfiguration,
)
from onefold_common.contracts.wizard import (
    Activate,
    Activated,
    AnalysisRequested,
    ConnectDataset,
    EditDraft,
    StartOver,
    WizardView,
)
from onefold_schema_registry.handlers import service as registry
from onefold_wizard_state.handlers import service as wizard
from tests.state.desk import edit
from tests.state.shop import SHOP, field_of, model_of, table_of, with_table
from tests.support.system import PATIENCE_SECONDS


async def ask(running, kind, actor="anna", role="editor", **fields):
    command = kind(customer="acme", actor=actor, role=role, **fields)
    return await running.client.ask(command, PATIENCE_SECONDS)


@pytest.fixture
async def running(system):
    running = await system(wizard, registry)
    await ask(running, ConnectDataset, connection_id="local", dataset="shop")
    request = await running.wait_for(AnalysisRequested)
    completed = AnalysisCompleted(request_id=request.id, configuration=SHOP)
    await running.client.publish(completed.caused_by(request))
    await running.view_when(WizardView, "acme", lambda view: view.draft)
    return running


async def test_edits_step_conflicts_and_shelved_fields_survive_a_restart(running):
    edits = [
        edit("edit_field", table="crm", field="city", label="Town"),
        edit("set_table_type", table="crm", type="unused"),
    ]
    await ask(running, EditDraft, revision=1, edits=edits, step=3)
    await running.restart()

    view = await running.client.view(WizardView, "acme")
    assert (view.step, view.revision, field_of(view.draft, "crm", "city").label) == (3, 2, "Town")
    back = [edit("set_table_type", table="crm", type="user")]
    assert (await ask(running, EditDraft, "bruno", revision=1, edits=back)).code == "conflict"
    await ask(running, EditDraft, "bruno", revision=2, edits=back)
    assert model_of((await running.client.view(WizardView, "acme")).draft) == model_of(SHOP)
    assert await running.client.view(WizardView, "another customer") == WizardView()


async def test_of_editors_racing_for_each_field_exactly_one_wins(running):
    names = [field.name for field in table_of(SHOP, "crm").fields]
    attempts = [(name, actor) for name in names for actor in ("anna", "bruno", "carla")]

    def relabel(name, actor):
        edits = [edit("edit_field", table="crm", field=name, label=actor)]
        return ask(running, EditDraft, actor, revision=1, edits=edits)

    answers = await asyncio.gather(*(relabel(*attempt) for attempt in attempts))
    winners = [a for a, b in zip(attempts, answers, strict=True) if isinstance(b, CommandAccepted)]
    draft = (await running.client.view(WizardView, "acme")).draft
    assert winners == [(name, field_of(draft, "crm", name).label) for name in names]


async def test_nothing_is_registered_before_activate_and_many_clicks_register_once(running):
    assert await running.client.view(RegistryView, "acme") == RegistryView()
    answers = await asyncio.gather(*(ask(running, Activate) for _ in range(10)))
    assert all(isinstance(answer, CommandAccepted) for answer in answers)

    await running.wait_for(SchemaChanged)
    await running.restart()
    await ask(running, Activate)
    await ask(running, SetRoles, revision=1, roles={"cookie": "person"})
    await running.wait_for(SchemaChanged, version=2)
    assert sum(isinstance(message, Activated) for message in running.seen) == 1

    await ask(running, StartOver, confirmation="START OVER")
    await running.view_when(RegistryView, "acme", lambda view: view == RegistryView())


async def test_a_command_on_the_bus_meets_the_same_rules_as_one_over_http(running):
    assert (await ask(running, Activate, role="viewer")).code == "forbidden"
    await ask(running, Activate)
    await running.wait_for(SchemaChanged)

    roles = await ask(running, SetRoles, role="viewer", revision=1, roles={"cookie": "person"})
    upload = await ask(
        running, UploadConfiguration, configuration=with_table(SHOP, "crm", name="x")
    )
    assert (roles.code, upload.code) == ("forbidden", "invalid")
    assert (await running.client.view(RegistryView, "acme")).version == 1
