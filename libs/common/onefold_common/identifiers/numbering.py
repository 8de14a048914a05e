"""What libphonenumber knows of each country's numbers, as RE2 patterns."""

from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from onefold_common.errors import BadInput

# Loading every region from the library would take a twentieth of a small run.
CALLING_CODES = Path(__file__).with_name("calling_codes.txt")
_RETIRED_TRUNKS = {52: "1", 370: "8"}  # Mexico's and Lithuania's, still common in stored numbers


class _Country(NamedTuple):
    lengths: set[int]
    trunk: str
    usual_lengths: set[int]  # of fixed and mobile numbers


class Plan(NamedTuple):
    """How numbers are dialled inside one region."""

    country_code: int
    international_prefix: str
    trunk: str
    valid: str  # a national number in a range that is in use
    longest: int  # digits, trunk prefix included
    dialling_prefix: str  # set where more than the trunk prefix may precede a number
    dialling_rule: str  # what replaces that, such as `9\1`
    leading_zero: str  # set where fixed lines keep a zero: what follows it
    mobile: str  # a typical mobile number


def is_region(region: str) -> bool:
    """Whether `region` is a two-letter code with a numbering plan, in any letter case."""
    from phonenumbers import SUPPORTED_REGIONS

    return region.upper() in SUPPORTED_REGIONS


def plan(region: str) -> Plan:
    from phonenumbers import PhoneMetadata

    metadata = PhoneMetadata.metadata_for_region(region.upper())
    if metadata is None or metadata.country_code not in _countries():
        raise BadInput(
            f"default_phone_region {region!r} is not a known region.",
            "Use a two-letter code such as IT or US.",
        )
    assert metadata.country_code and metadata.general_desc and metadata.fixed_line
    lengths = _countries()[metadata.country_code].lengths
    trunk = metadata.national_prefix or ""
    prefix = metadata.national_prefix_for_parsing or ""
    landline = metadata.fixed_line.example_number or ""
    after_zero = {n - 1 for n in lengths if 0 <= len(landline) - n <= 1}
    return Plan(
        country_code=metadata.country_code,
        international_prefix=metadata.international_prefix or "00",
        trunk=trunk,
        valid=f"(?:{metadata.general_desc.national_number_pattern})",
        longest=max(lengths) + len(trunk),
        dialling_prefix="" if prefix == trunk else prefix,
        dialling_rule=metadata.national_prefix_transform_rule or "",
        leading_zero=_digits(after_zero) if landline.startswith("0") else "",
        mobile=(metadata.mobile and metadata.mobile.example_number) or landline,
    )


@cache
def possible_numbers() -> str:
    """A plus, a country code, and as many digits as that country's numbers can have."""
    codes = defaultdict(list)
    for code, country in _countries().items():
        codes[_digits(country.lengths)].append(str(code))
    choices = "|".join(f"(?:{'|'.join(same)}){digits}" for digits, same in codes.items())
    return rf"\+(?:{choices})"


@cache
def trunk_rewrites() -> tuple[tuple[str, str], ...]:
    """Patterns and replacements that drop the 0 of `+44020…`, the 8 of `+78912…` and the like."""
    codes = defaultdict(list)
    for code, country in _countries().items():
        trunks = {country.trunk, _RETIRED_TRUNKS.get(code)}
        if "0" in trunks:
            codes["0", r"[1-9]\d*"].append(str(code))
        for trunk in sorted(filter(None, trunks - {"0"})):
            # A number may itself start with such a digit, so only the length tells.
            codes[f"{trunk}0?", _digits(country.usual_lengths)].append(str(code))
    cases = [rf"(\+(?:{'|'.join(same)})){trunk}({rest})" for (trunk, rest), same in codes.items()]
    batches = [cases[at : at + 4] for at in range(0, len(cases), 4)]  # RE2 names nine groups
    return tuple(
        (f"^(?:{'|'.join(batch)})$", "".join(rf"\{group + 1}" for group in range(2 * len(batch))))
        for batch in batches
    )


@cache
def _countries() -> dict[int, _Country]:
    def numbers(listed: str) -> set[int]:
        return set(map(int, listed.split()))

    lines = CALLING_CODES.read_text().splitlines()
    rows = (line.split(";") for line in lines if not line.startswith("#"))
    return {
        int(code): _Country(numbers(lengths), trunk, numbers(usual))
        for code, lengths, trunk, usual in rows
    }


def _digits(lengths: set[int]) -> str:
    """A pattern for a run of digits of one of these lengths."""
    starts = sorted(length for length in lengths if length - 1 not in lengths)
    ends = sorted(length for length in lengths if length + 1 not in lengths)
    runs = [
        rf"\d{{{a}}}" if a == b else rf"\d{{{a},{b}}}" for a, b in zip(starts, ends, strict=True)
    ]
    return runs[0] if len(runs) == 1 else f"(?:{'|'.join(runs)})"
