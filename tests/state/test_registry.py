from datetime import timedelta

import pytest

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.envelope import now
from onefold_common.contracts.registry import (
    CheckIntegrity,
    EditFields,
    EditRules,
    EditUserModel,
    IntegrityCheckRequested,
    SchemaChanged,
    SetRoles,
    UploadConfiguration,
    UserFieldsInUse,
)
from onefold_common.contracts.resolution import IntegrityChecked, IntegrityCheckFailed
from onefold_common.contracts.runs import SourceProblem
from onefold_common.contracts.wizard import Activated, StartedOver
from onefold_common.editing.junk import SEALED
from onefold_common.errors import BadInput
from onefold_common.exports.access import contact_columns
from onefold_common.messaging.effects import SetTimer
from tests.state.desk import SOURCE, RegistryDesk, edit
from tests.state.shop import SHOP, field_of

GONE = SourceProblem(table="crm", kind="missing_table", detail="It is gone.", remedy="Restore it.")
NEXT_SOURCE = SOURCE.model_copy(update={"id": "second", "generation": 2})


@pytest.fixture
def desk():
    return RegistryDesk()


def relabel(desk, text, **more):
    edits = [edit("edit_field", table="crm", field="city", label=text)]
    return desk.ask(EditFields, **{"revision": desk.view.version, "edits": edits} | more)


def test_every_change_is_a_version_with_its_author_and_its_kind(desk):
    relabel(desk, "Town", actor="bruno")
    desk.ask(SetRoles, revision=1, roles={"cookie": "person", "code": "person"})
    desk.ask(EditUserModel, revision=1, edits=[edit("drop_user_field", name="points")])

    assert [(v.number, v.author, v.summary) for v in desk.view.versions] == [
        (4, "anna", "User model: removed points"),
        (3, "anna", "Changed the role of the type cookie"),
        (2, "bruno", "Changed the label of crm.city"),
        (1, "anna", "Activated crm, newsletter and events"),
    ]
    kinds = [event.changes[0] for event in desk.sent(SchemaChanged)]
    assert kinds == ["activated", "presentation", "identity", "user_model"]
    assert desk.sent(SchemaChanged)[-1].configuration == desk.view.configuration


def test_saving_what_is_there_makes_no_version(desk):
    assert relabel(desk, "City") == []
    assert desk.ask(UploadConfiguration, configuration=SHOP) == []


def test_choosing_the_suggested_role_goes_back_to_the_suggestion(desk):
    desk.ask(SetRoles, revision=1, roles={"cookie": "person"})
    desk.ask(SetRoles, revision=2, roles={"cookie": "device"})
    assert desk.view.configuration == SHOP


def test_two_editors_do_not_overwrite_each_other(desk):
    relabel(desk, "Town", actor="bruno")
    with pytest.raises(BadInput, match="bruno has changed the label"):
        relabel(desk, "Place", revision=1)
    with pytest.raises(BadInput, match=r"bruno has changed the label .* would undo"):
        desk.ask(UploadConfiguration, configuration=SHOP, revision=1)


def test_a_downloaded_file_is_checked_against_its_own_version_and_not_the_requests(desk):
    def upload(based_on, **changes):
        file = SHOP.model_copy(update={"based_on": based_on, **changes})
        desk.ask(UploadConfiguration, configuration=file, revision=desk.view.version)

    upload(f"{SOURCE.id}/1", default_phone_region="IT")
    upload(f"{SOURCE.id}/1", default_phone_region="FR")  # the same file, edited further
    relabel(desk, "Town", actor="bruno")
    with pytest.raises(BadInput, match=r"bruno has changed the label .* since version 1"):
        upload(f"{SOURCE.id}/1", default_phone_region="DE")
    assert desk.view.configuration.default_phone_region == "FR"

    upload("an earlier datasource/1")
    assert (desk.view.version, desk.view.configuration.based_on) == (5, None)


def test_junk_in_plain_text_is_not_taken_from_the_bus(desk):
    document = SHOP.model_dump()
    document["identifier_types"][1]["junk_patterns"] = ["anna@.*"]
    junk = edit("edit_type", name="email", junk_values=["anna@mail.it"])
    with pytest.raises(BadInput, match="HTTP API"):
        desk.ask(UploadConfiguration, configuration=document)
    with pytest.raises(BadInput, match="HTTP API"):
        desk.ask(EditRules, revision=1, edits=[junk])


def test_a_user_model_with_a_blocker_is_refused(desk):
    mixed = edit("edit_user_field", name="city", sources=["crm.city", "crm.points"])
    with pytest.raises(BadInput, match="cannot share a type"):
        desk.ask(EditUserModel, revision=1, edits=[mixed])


@pytest.mark.parametrize(
    "change",
    [
        edit("drop_user_field", name="city"),
        edit("rename_user_field", name="city", new_name="town"),
        edit("edit_user_field", name="city", sources=["crm.points"]),
        edit("edit_user_field", name="city", rule="list"),
    ],
)
def test_a_field_that_an_export_uses_cannot_vanish_under_it(desk, change):
    desk.hear(UserFieldsInUse(datasource=SOURCE.id, uses={"city": ("Romans",)}))
    desk.hear(UserFieldsInUse(datasource=SOURCE.id, uses={}, time=now() - timedelta(hours=1)))
    with pytest.raises(BadInput, match="used by Romans"):
        desk.ask(EditUserModel, revision=1, edits=[change])

    desk.hear(UserFieldsInUse(datasource=SOURCE.id, uses={}))
    assert desk.ask(EditUserModel, revision=1, edits=[change])


def changed(change):
    document = SHOP.model_dump(mode="json")
    change(document, document["tables"][0], document["tables"][0]["fields"])
    return Configuration.model_validate(document)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda _, crm, fields: fields.pop(2), "crm.city cannot be removed or renamed"),
        (lambda _, crm, fields: fields[2].update(name="town"), "crm.city cannot be removed"),
        (lambda _, crm, fields: fields[2].update(data_type="integer"), "cannot be retyped"),
        (lambda _, crm, fields: fields[0].update(identifier_type="email"), "identifier type"),
        (lambda _, crm, fields: fields[0].update(identifier_type=None), "identifier type"),
        (lambda _, crm, fields: crm.update(fields=[]), "crm.code cannot change"),
        (lambda _, crm, fields: crm.update(name="people"), "table crm cannot be removed"),
        (lambda _, crm, fields: crm.update(type="unused"), "table crm cannot be removed"),
        (lambda _, crm, fields: crm.update(type="event"), "cannot change its type"),
        (lambda shop, *_: shop["tables"][2].update(time_column="client"), "its time column"),
        (lambda shop, *_: shop["identifier_types"].pop(), "type cookie cannot be removed"),
        (lambda shop, *_: shop["identifier_types"][0].update(format="phone"), "its format"),
    ],
)
def test_an_upload_that_renames_retypes_or_removes_is_refused_with_the_reason(desk, change, reason):
    with pytest.raises(BadInput, match=f"add-only.*{reason}"):
        desk.ask(UploadConfiguration, configuration=changed(change))


def test_an_upload_cannot_name_a_profile_field_as_no_warehouse_column_may_be(desk):
    spend = changed(lambda shop, *_: shop["user_model"][1].update(name="Spend (EUR)"))
    with pytest.raises(BadInput, match="cannot be the name of a column"):
        desk.ask(UploadConfiguration, configuration=spend)


@pytest.mark.parametrize("with_user_model", [False, True])
def test_a_short_upload_loses_nothing_that_it_does_not_mention(desk, with_user_model):
    hide = edit("edit_field", table="crm", field="code", visible=False, description="Ours.")
    desk.ask(EditFields, revision=1, edits=[hide])
    desk.ask(EditUserModel, revision=2, edits=[edit("edit_user_field", name="city", visible=False)])
    before = desk.view.configuration
    model = [field.model_dump(include={"name", "rule", "sources"}) for field in SHOP.user_model]
    short = {
        "user_model": model if with_user_model else None,
        "identifier_types": [
            {"name": kind.name, "role": "person", "format": kind.format}
            for kind in SHOP.identifier_types
        ],
        "tables": [
            table.model_dump(include={"name", "type", "time_column"})
            | {"fields": [f.model_dump(include={"name", "identifier_type"}) for f in ids]}
            for table in SHOP.used_tables
            if (ids := table.identifier_fields)
        ],
    }
    [event] = desk.ask(UploadConfiguration, configuration=short)

    after = desk.view.configuration
    assert event.changes == ("identity",)
    assert field_of(after, "crm", "code") == field_of(before, "crm", "code")
    assert [table.fields for table in after.tables] == [table.fields for table in before.tables]
    assert after.user_model == before.user_model
    assert after.identifier_types[2].suggested_role == "device"


def test_problems_appear_and_clear_in_the_order_in_which_they_were_found(desk):
    desk.ask(CheckIntegrity)
    desk.ask(CheckIntegrity)
    [request] = desk.sent(IntegrityCheckRequested)
    found = IntegrityChecked(datasource=SOURCE.id, request_id=request.id, problems=(GONE,))
    desk.hear(found)
    assert desk.view.integrity.problems == (GONE,)
    assert desk.view.integrity.check.finished

    desk.hear(IntegrityChecked(datasource=SOURCE.id, problems=()))
    desk.hear(found)
    desk.hear(IntegrityChecked(datasource="an old one", problems=(GONE,)))
    assert desk.view.integrity.problems == ()


def test_an_integrity_check_that_fails_or_stays_silent_ends(desk):
    desk.ask(CheckIntegrity)
    desk.hear(IntegrityCheckFailed(request_id=desk.view.integrity.check.request_id, cause="Away."))
    desk.hear(desk.sent(SetTimer)[-1].note)
    assert desk.view.integrity.check.failure.cause == "Away."
    desk.ask(CheckIntegrity)
    desk.hear(desk.sent(SetTimer)[-1].note)
    assert "Nothing was heard" in desk.view.integrity.check.failure.cause


def test_late_events_of_a_datasource_that_was_started_over_change_nothing(desk):
    started_over = StartedOver(source=SOURCE, actor="anna")
    desk.hear(started_over)
    desk.hear(Activated(source=SOURCE, configuration=SHOP, actor="anna"))
    with pytest.raises(BadInput, match="No datasource is activated"):
        relabel(desk, "Town")

    desk.hear(Activated(source=NEXT_SOURCE, configuration=SHOP, actor="anna"))
    desk.hear(started_over)
    assert (desk.view.source, desk.view.version) == (NEXT_SOURCE, 1)
    with pytest.raises(BadInput, match="started over"):
        relabel(desk, "Town", datasource=SOURCE.id)


def test_an_upload_keeps_the_settings_that_it_omits_and_clears_those_that_it_empties(desk):
    def upload(email, **settings):
        document = SHOP.model_dump(exclude_defaults=True) | settings
        document["identifier_types"][1].update(email)
        desk.ask(UploadConfiguration, configuration=document)
        return desk.view.configuration

    tuned = upload(
        {"junk_values": [SEALED], "junk_patterns": [SEALED], "guards": {"max_devices": 7}},
        default_phone_region="IT",
        profile_limits={"max_devices": 9},
    )
    assert upload({}) == tuned != SHOP
    after = upload(
        {"junk_values": [], "guards": {"max_known_people": 2}}, default_phone_region=None
    )
    email = after.identifier_types[1]
    assert (after.default_phone_region, email.junk_values) == (None, ())
    assert (email.guards.max_devices, email.guards.max_known_people) == (7, 2)


def test_neither_a_role_nor_an_upload_opens_a_column_that_was_closed(desk):
    assert ("crm", "code") not in contact_columns(SHOP)
    desk.ask(SetRoles, revision=1, roles={"code": "email"})
    desk.ask(SetRoles, revision=2, roles={"code": "person"})
    desk.ask(UploadConfiguration, configuration=SHOP.model_dump() | {"default_phone_region": "IT"})
    assert desk.view.version == 4
    sent = desk.sent(SchemaChanged)[-1].configuration.model_dump_json()
    assert ("crm", "code") in contact_columns(Configuration.model_validate_json(sent))
