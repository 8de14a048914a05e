import pytest

from onefold.command_line import COMMANDS, parse
from tests.cli.conftest import select

ANNA = "email=ANNA@example.com"


def profiles_of_orders(target):
    return dict(select(target, "SELECT number, bpp_user_id FROM orders_bpp"))


def test_a_profile_is_explained_once_the_source_is_gone(onefold, shop, target):
    shop.rename("elsewhere")
    shown = onefold("explain", target, ANNA).out
    assert f"Profile {profiles_of_orders(target)['A']} (known)" in shown
    assert all(text in shown for text in ("Roma", "code=C1", "cookie=c-1", "2026-01-10 10:00"))


def test_the_chain_between_two_identifiers(onefold, target):
    chain = onefold("explain", target, "code=C1", "cookie=c-1", "--json").json()["chain"]
    assert [(link["table"], link["columns"]) for link in chain] == [
        ("crm", ["code", "email"]),
        ("orders", ["buyer", "cookie"]),
    ]
    assert "buyer, cookie" in onefold("explain", target, "code=C1", "cookie=c-1").out
    assert "different people" in onefold("explain", target, "code=C1", "code=C2").out
    assert "No row holds it" in onefold("explain", target, "code=C1", "code=a=b").out


@pytest.mark.parametrize(
    ("identifier", "cause"), [("anna@example.com", "TYPE=VALUE"), ("fax=anna", "Use code, email")]
)
def test_a_malformed_identifier(onefold, target, identifier, cause):
    result = onefold("explain", target, identifier)
    assert result.status == 2
    assert cause in result.err
    assert "anna" not in result.err


def test_a_stray_argument_is_not_echoed(onefold, target):
    result = onefold("erase", target, "code=C", "anna")
    assert (result.status, "Too many arguments" in result.err) == (2, True)
    assert "anna" not in result.err


def test_block_and_clear(onefold, target):
    assert onefold("set-aside", target).out == "Nothing is set aside.\n"
    assert onefold("block", target, "cookie=c-1").status == 0
    assert profiles_of_orders(target)["B"] is None
    assert "Blocked by an editor" in onefold("set-aside", target).out
    assert "Blocked by an editor" in onefold("explain", target, "cookie=c-1").out
    assert onefold("clear", target, "cookie=c-1").status == 0
    assert profiles_of_orders(target)["B"] == profiles_of_orders(target)["A"]


def test_trust_overrules_a_guard(onefold, shop, target):
    with (shop / "crm.csv").open("a") as crm:
        crm.writelines(f"D{n},desk@example.com,Roma,2026-01-01\n" for n in range(6))
    onefold("reconcile", shop, "--out", target)
    (aside,) = onefold("set-aside", target, "--json").json()["set_aside"]
    assert (aside["value"], aside["rows"]) == ("desk@example.com", 6)
    assert "--offset 0" in onefold("set-aside", target, "--limit", 0).out
    assert "5 merges" in onefold("trust", target, "email=desk@example.com").out


def test_a_mistyped_erasure_does_not_pass_for_done(onefold, target):
    result = onefold("erase", target, "email=ana@example.com")
    assert result.out.startswith("Erased 0 people.")
    assert "no row holds" in result.err


def test_an_erased_person_stays_erased(onefold, shop, target):
    assert onefold("erase", target, ANNA).out.startswith("Erased 1 person.")
    assert b"anna@example" not in (shop.parent / target).read_bytes().lower()
    onefold("reconcile", shop, "--out", target, "--full")
    assert set(profiles_of_orders(target)) == {"C", "D"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("set-aside T --limit anna", "--limit: must be a whole number"),
        ("set-aside T --offset -1", "--offset: must be a whole number"),
        ("erase T code=C --json=anna", "--json"),
        ("erase T code=C --mail=anna", "no option --mail."),
        ("erase T code=C --anna@x.it", "Too many arguments"),
        ("anna@x.it", "no command like that"),
        ("erase T", "required: IDENTIFIER"),
    ],
)
def test_a_wrong_argument_is_named_but_its_value_is_not(onefold, arguments, cause):
    result = onefold(*arguments.split())
    assert (result.status, cause in result.err, "anna" in result.err) == (2, True, False)


def test_options_may_stand_anywhere(onefold, target):
    asked = ("code=C1", "cookie=c-1")
    expected = onefold("explain", target, *asked, "--json").json()
    assert onefold("explain", target, asked[0], "--json", asked[1]).json() == expected
    assert onefold("explain", "--json", "--", target, *asked).json() == expected


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse([*name.split(), "--help"])
    assert COMMANDS[name or "erase"].summary in capsys.readouterr().out
