"""Rewrites onefold's table of calling codes from the installed phonenumbers package."""

from phonenumbers import COUNTRY_CODE_TO_REGION_CODE, PhoneMetadata

from onefold_common.identifiers.numbering import CALLING_CODES

MAX_DIGITS = 15  # E.164's limit, country code included
SHORTEST = 6  # below it are only service numbers, except on a few small islands
HEADER = """\
# Written by `make pins` from the metadata of Google's libphonenumber (Apache License 2.0).
# Calling code; lengths of its numbers; trunk prefix; lengths of its fixed and mobile numbers.
"""


def table():
    return HEADER + "".join(f"{';'.join(row(code))}\n" for code in COUNTRY_CODE_TO_REGION_CODE)


def row(code):
    load = PhoneMetadata.metadata_for_region_or_calling_code
    main, *_ = regions = [load(code, region) for region in COUNTRY_CODE_TO_REGION_CODE[code]]
    typical = [kind.example_number for r in regions for kind in (r.fixed_line, r.mobile) if kind]
    shortest = min([SHORTEST, *(len(number) for number in typical if number)])
    possible = {length for region in regions for length in region.general_desc.possible_length}
    usable = {length for length in possible if shortest <= length <= MAX_DIGITS - len(str(code))}
    usual = {n for kind in (main.fixed_line, main.mobile) if kind for n in kind.possible_length}
    return str(code), listed(usable), main.national_prefix or "", listed(usual)


def listed(lengths):
    return " ".join(map(str, sorted(lengths)))


if __name__ == "__main__":
    CALLING_CODES.write_text(table())
