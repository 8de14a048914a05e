from random import Random

import duckdb
import phonenumbers
import pytest
from phonenumbers import PhoneNumberFormat as Format
from phonenumbers import PhoneNumberType as Kind

from onefold_common.errors import BadInput
from onefold_common.identifiers import numbering
from onefold_common.identifiers.phones import e164
from onefold_common.warehouse.duckdb_dialect import render
from onefold_common.warehouse.sql import column
from tests.support import calling_codes

CONNECTION = duckdb.connect()


def read(texts, region):
    number = render(e164(column("v"), region))
    rows = CONNECTION.execute(f"SELECT v, {number} FROM (SELECT UNNEST(?::TEXT[]) v)", [texts])
    return dict(rows.fetchall())


def examples(region):
    found = [
        phonenumbers.example_number_for_type(region, k) for k in (Kind.FIXED_LINE, Kind.MOBILE)
    ]
    return [number for number in found if number]


def spelled(number, form):
    return phonenumbers.format_number(number, form)


def test_the_calling_codes_are_those_of_the_pinned_library():
    assert numbering.CALLING_CODES.read_text() == calling_codes.table(), "run `make pins`"


def test_national_spellings_agree_with_libphonenumber_in_every_region():
    wrong = []
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        expected = {}
        abroad = phonenumbers.parse("+6565551234" if region != "SG" else "+4930123456")
        dialled = phonenumbers.format_out_of_country_calling_number(abroad, region)
        if region != "HK":  # where libphonenumber, too, reads 006 as the prefix
            expected[dialled] = spelled(abroad, Format.E164)
        for number in examples(region):
            canonical = spelled(number, Format.E164)
            for text in (spelled(number, Format.NATIONAL), canonical[1:], canonical):
                if phonenumbers.parse(text, region) == number:
                    expected[text] = canonical
        got = read(list(expected), region)
        wrong += [(region, text, got[text]) for text in expected if got[text] != expected[text]]
    assert not wrong, str(wrong)


@pytest.mark.parametrize("default_region", ["IT", "US", "AR", None])
def test_international_spellings_do_not_depend_on_the_region(default_region):
    expected = {}
    for region in phonenumbers.SUPPORTED_REGIONS:
        for number in examples(region):
            canonical = spelled(number, Format.E164)
            for text in (spelled(number, Format.INTERNATIONAL), spelled(number, Format.RFC3966)):
                expected[text] = canonical
            expected["00" + canonical[1:]] = canonical
    assert read(list(expected), default_region) == expected


@pytest.mark.parametrize(
    ("region", "expected", "spellings"),
    [
        ("US", "+18005550100", ["(800)555-0100", "1-800-555-0100", "800.555.0100", "18005550100"]),
        ("US", "+14155552671", ["415 555 2671 x12", "+1 (415) 555-2671 ext. 9", "4155552671.0"]),
        ("US", "+15551234567", ["555-123-4567", "1 555 123 4567", "tel:+1-555-123-4567;ext=4"]),
        ("US", "+442079460958", ["011 44 20 7946 0958", "+44 (0)20 7946 0958", "442079460958"]),
        ("GB", "+442079460958", ["020 7946 0958", "2079460958", "(+44) 020 7946 0958"]),
        ("IT", "+390212345678", ["02 1234 5678", "0039 02/12345678", "390212345678", "212345678"]),
        ("IT", "+393931234567", ["393 123 4567", "393931234567", "Cell. 393-1234567"]),
        ("it", "+393331234567", ["\u202a+39\xa0333‑1234567\u202c", "＋３９ ３３３１２３４５６７"]),
        ("FR", "+33123456700", ["01.23.45.67.00", "+33 (0)1 23 45 67 00", "'+33123456700"]),
        ("RU", "+78001234567", ["8 800 123-45-67", "+7 8 800 123 45 67", "8001234567"]),
        ("AR", "+5491123456789", ["011 15-2345-6789", "+54 9 11 2345 6789"]),
        ("BR", "+5511961234567", ["(11) 96123-4567", "0 21 11 96123-4567", "5511961234567"]),
        ("MX", "+522221234567", ["+52 1 222 123 4567", "222 123 4567"]),
        (None, "02079460958", ["020 7946 0958", "(020) 7946-0958"]),
    ],
)
def test_every_spelling_gives_one_number(region, expected, spellings):
    assert read(spellings, region) == dict.fromkeys(spellings, expected)


def test_the_shortcut_agrees_with_the_full_reading():
    random, wrong = Random(1), []
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        plan = numbering.plan(region)
        code, first, rest = plan.country_code, plan.mobile[0], len(plan.mobile) - 1
        numbers = [first * (rest + 1)]
        numbers += [first + "".join(random.choices("0123456789", k=rest)) for _ in range(200)]
        texts = [start + n for n in numbers for start in ("", f"+{code} ", f"00{code}")]
        got = read(texts + [f"{text} " for text in texts], region)  # a space bars the shortcut
        wrong += [(region, text) for text in texts if got[text] != got[f"{text} "]]
    assert not wrong


def test_the_same_digits_differ_under_two_country_codes():
    texts = ["+1 347 123 4567", "+39 347 123 4567", "+44 347 123 4567"]
    assert len(set(read(texts, "IT").values())) == 3
    assert len(set(read([*texts, "13471234567", "3471234567"], None).values())) == 5


@pytest.mark.parametrize("region", ["US", "IT", "DE", "AR", None])
def test_what_is_no_number_gives_null(region):
    texts = [
        *(None, "", "+", "n/a", "12345", "+39", "+1 415 555", "+999 1234 5678", "1" * 40),
        *("0000000000", "999-999-9999", "+1 111 111 1111", "123-456-7890", "a" * 64),
        *("anna4155552671", "4155552671@x.it", "4155552671 / 4155552672", "+1 415 555 2671 000"),
    ]
    assert read(texts, region) == dict.fromkeys(texts)


def test_an_unknown_region_is_refused():
    with pytest.raises(BadInput, match="default_phone_region"):
        e164(column("v"), "XX")
