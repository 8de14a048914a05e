import pytest

from onefold_common.editing.history import REMEMBERED
from onefold_common.messaging.effects import Refused
from tests.state.desk import WizardDesk, edit
from tests.state.shop import field_of

OPENED = 1  # the revision at which everybody opened the page


@pytest.fixture
def desk():
    return WizardDesk().drafted()


def label(text, field="city"):
    return edit("edit_field", table="crm", field=field, label=text)


def by(actor, editor="tab"):
    return {"actor": actor, "editor": editor, "revision": OPENED}


def test_edits_of_different_things_both_succeed(desk):
    desk.edit(label("Town"), **by("anna"))
    desk.edit(edit("edit_field", table="crm", field="city", visible=False), **by("bruno"))
    city = field_of(desk.view.draft, "crm", "city")
    assert (city.label, city.visible) == ("Town", False)


def test_the_second_edit_of_one_thing_is_refused_until_its_sender_has_looked(desk):
    desk.edit(label("Town"), **by("anna"))
    desk.edit(label("Score", "points"), **by("carla"))
    with pytest.raises(Refused, match=r"anna has changed the label of crm\.city") as refusal:
        desk.edit(label("Place"), **by("bruno"))
    assert refusal.value.code == "conflict"
    assert field_of(desk.edit(label("Place"), actor="bruno"), "crm", "city").label == "Place"


def test_making_the_same_change_is_no_conflict(desk):
    desk.edit(label("Town"), **by("anna"))
    assert field_of(desk.edit(label("Town"), **by("bruno")), "crm", "city").label == "Town"


@pytest.mark.parametrize(("first", "second"), [("tab", "another tab"), (None, None)])
def test_one_person_in_two_places_counts_as_two_editors(desk, first, second):
    desk.edit(label("Town"), **by("anna", first))
    with pytest.raises(Refused):
        desk.edit(label("Place"), **by("anna", second))


def test_what_a_change_brings_with_it_is_protected_too(desk):
    desk.edit(edit("set_table_type", table="products", type="user"), **by("anna"))
    reorder = edit("edit_user_field", name="city", sources=["crm.city", "newsletter.town"])
    with pytest.raises(Refused, match="the sources of the profile field city"):
        desk.edit(reorder, **by("bruno"))


def test_an_edit_of_something_just_renamed_says_who_was_at_work(desk):
    desk.edit(edit("rename_type", name="code", new_name="customer"), **by("anna"))
    with pytest.raises(Refused, match=r"no identifier type called code\. anna has made changes"):
        desk.edit(edit("edit_type", name="code", role="device"), **by("bruno"))


def test_a_long_session_needs_no_reload_and_forgets_no_conflict(desk):
    desk.edit(label("Town"), **by("anna"))
    seen = desk.view.revision
    for number in range(2 * REMEMBERED):
        desk.edit(label(f"Score {number}", "points"), **by("bruno") | {"revision": seen})
    assert len(desk.state.history.changes) == REMEMBERED + 2
    with pytest.raises(Refused):
        desk.edit(label("Place"), **by("bruno"))
