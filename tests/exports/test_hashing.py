"""The platforms' own examples, on each engine."""

from onefold_common.contracts.exports import ExportSettings
from onefold_common.exports.destinations import recipe
from onefold_common.identifiers.normalise import normalised
from onefold_common.warehouse.sql import query, sql, union_all
from onefold_export_gate.outputs.hashing import email_hash, phone_hash
from onefold_export_gate.outputs.withholding import may_hold_contact
from tests.exports.gate import digest

GOOGLE_PHONE = "fb4f73a6ec5fdb7077d564cdd22c3554b43ce49168550c3b12c547b78c517b30"
VECTORS = """
google_ads    audience ALEXZ@example.com 509e933019bb285a134a9334b8bb679dff79d0ce023d529af4bd744d47b4fd8a
google_ads    audience (800)555-0100 fb4f73a6ec5fdb7077d564cdd22c3554b43ce49168550c3b12c547b78c517b30
google_ads    audience cloudy.sanfrancisco+shopping@gmail.com 223ebda6f6889b1494551ba902d9d381daf2f642bae055888e96343d53e9f9c4
google_ads    signal   user.name+NYC@Example.com f109a2a632fbcea5fc82049f50beed3d8621bf9034399f437fb622222acccdac
meta_ads      audience John_Smith@gmail.com 62a14e44f765419d10fea99367361a727c12365e2520f32218d505ed9aa0f62f
meta_ads      signal   (650)555-1212 e323ec626319ca94ee8bff2e4c87cf613be6ea19919ed1364124e16807ab3176
microsoft_ads signal   +14255551234 c59475d96e9f01d7d18d06cfad84dd02333207f02c0c2c5663ef2782cda0390e
microsoft_ads signal   ex.ample@outlook.com e2e7dbfa5e7b07f94e15295f700a2a9b486799848797cf3e0ddeae7425862f93
microsoft_ads audience test@contoso.com f25ad364d33972379a7a4f4df33db142205f5c40eb19cfdb2fc5aaf117e10101
openai_ads    signal   +1 (415) 555-2671 758fbf68945f21c416814c539ab578876c8d98fb69e6da692def92cd52417fe0
openai_ads    audience +12025550124 1a2d415d4fef1dfafe57e0d98af15bbad8cc4bd8ca8ac66e89f2e0ef3941d500
"""  # noqa: E501
PUBLISHED = [
    (destination, kind, *rest.rsplit(" ", 1))
    for destination, kind, rest in (line.split(None, 2) for line in VECTORS.strip().splitlines())
]
BY_THE_RULES = [
    ("google_ads", "audience", " A.B+x.y@GoogleMail.com ", digest("ab@googlemail.com")),
    ("google_ads", "audience", "a.b@notgmail.com", digest("a.b@notgmail.com")),
    ("google_ads", "audience", "+tag@gmail.com", None),
    ("google_ads", "audience", GOOGLE_PHONE.upper(), GOOGLE_PHONE),
    ("meta_ads", "audience", "a.b+x@gmail.com", digest("a.b+x@gmail.com")),
    ("meta_ads", "audience", GOOGLE_PHONE, GOOGLE_PHONE),
    ("microsoft_ads", "audience", "ex.ample+x@outlook.com", digest("ex.ample+x@outlook.com")),
    ("microsoft_ads", "signal", "ex.ample+x@mail.co.uk", digest("example@mail.co.uk")),
    ("openai_ads", "signal", "+683 7012", None),
    ("openai_ads", "audience", "+683 7012", digest("+6837012")),
]


def evaluated(warehouse, cases):
    """Each case is an expression over `v`, and the value of that."""
    rows = [
        query("SELECT @n AS n, @result AS result FROM @v", n=n, result=result, v=value)
        for n, (result, value) in enumerate(cases)
    ]
    return [result for _, result in sorted(warehouse.rows(union_all(rows)))]


def test_every_vector(any_warehouse):
    cases = []
    for destination, kind, text, _ in PUBLISHED + BY_THE_RULES:
        used = recipe(ExportSettings(name="x", kind=kind, destination=destination))
        is_email = "@" in text
        normal = normalised(sql("t"), "email" if is_email else "phone", "US")
        hashed = email_hash(sql("v"), used.email) if is_email else phone_hash(sql("v"), used.phone)
        cases.append((hashed, query("SELECT @v AS v FROM (SELECT @t AS t)", v=normal, t=text)))
    assert evaluated(any_warehouse, cases) == [vector[-1] for vector in PUBLISHED + BY_THE_RULES]


def test_what_may_hold_an_email_or_a_phone(any_warehouse):
    contacts = [
        *("write to Anna@Mail.it", "/thanks?e=anna%40mail.it", "anna [at] mail.it", "a%2540b.it"),
        *("+39 333 123 4567", "call (415) 555-2671!", "tel3331234567", "?p=%2B4520123456"),
        *("tlf20123456", "555-0100", "٠٥٠١٢٣٤٥٦٧", '{"p":3331234567}', "2026-01-31 333 1234567"),
    ]
    harmless = [
        *("Milano", "@handle", "20121", "C0012345", "Via Roma 12, 00184", "19.99", ""),
        *("2026-01-31", "2026-01-31T10:20:30.123456Z", "12345678-1234-5678-9012-123456789012"),
    ]
    numbers = {3331234567: True, 393331234567: True, 33312345: True, 1250000: False, 42: False}
    expected = dict.fromkeys(contacts, True) | dict.fromkeys(harmless, False) | numbers
    cases = [
        (
            may_hold_contact(sql("v"), "string" if isinstance(value, str) else "integer", "IT"),
            query("SELECT @value AS v", value=value),
        )
        for value in expected
    ]
    assert dict(zip(expected, evaluated(any_warehouse, cases), strict=True)) == expected
