"""The country whose phone numbers are written without a country code."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from onefold_analyzer.facts import FieldFacts
from onefold_analyzer.measuring.budget import Budget
from onefold_analyzer.vocabulary.lexicon import read_list
from onefold_common.identifiers.numbering import plan
from onefold_common.warehouse.sql import query, sql

_COUNTS = r"""
    SELECT COUNTIF(national != ''), COUNTIF(abroad != ''), @counts
    FROM (
      SELECT filled, country, mailbox, IF(is_abroad, digits, '') AS abroad,
             IF(is_abroad, '', digits) AS national
      FROM (
        SELECT filled, REGEXP_CONTAINS(value, r'^\(?(?:\+|00)') AS is_abroad,
               IF(field IN (@phones), REGEXP_REPLACE(value, r'^\(?00|[xe].*|\D', ''), '') AS digits,
               IF(field IN (@countries), LOWER(value), '') AS country,
               IF(kind = 'email', LOWER(value), '') AS mailbox
        FROM @values AS examined
        WHERE kind != 'junk' AND (kind = 'email' OR field IN (@phones, @countries))
      ) AS read
    ) AS parted"""
_OF_REGION = (
    "COUNTIF(IF(national = '', FALSE, REGEXP_CONTAINS(national, @possible)))",
    "COUNTIF(IF(national = '', FALSE, REGEXP_CONTAINS(national, @mobile)))",
    "COUNTIF(IF(national = '', FALSE, REGEXP_CONTAINS(national, @landline)))",
    "COUNTIF(STARTS_WITH(abroad, @code))",
    "SUM(IF(country IN (@names), filled, 0))",
    "COUNTIF(ENDS_WITH(mailbox, @domain))",
)


@dataclass(frozen=True)
class _Support:
    region: str
    possible: int  # national numbers that could be its own
    mobiles: int  # national numbers that are in use there, written as they write them
    landlines: int
    dialled: int  # numbers with its country code
    residents: int  # rows of country columns
    mailboxes: int  # addresses under its top-level domain

    @property
    def fit(self) -> float:
        """Landline ranges are wide enough to take in many foreign numbers, so they say less."""
        return min(self.mobiles + 0.7 * self.landlines, self.possible)


def phone_region(
    values: exp.Query, phones: Sequence[FieldFacts], countries: Sequence[FieldFacts], budget: Budget
) -> str | None:
    regions: dict[str, str] = read_list("values")["regions"]
    counts = [count for region, names in regions.items() for count in _counts(region, names)]
    asked = query(
        _COUNTS,
        counts=counts,
        values=values,
        phones=[field.number for field in phones],
        countries=[0, *(field.number for field in countries)],
    )
    national, abroad, *found = (count or 0 for count in budget.rows(asked)[0])
    each = len(_OF_REGION)
    supports = [_Support(r, *found[i * each : (i + 1) * each]) for i, r in enumerate(regions)]
    return _choose(supports, national, abroad)


def _counts(region: str, names: str) -> list[exp.Expr]:
    import phonenumbers  # slow to import, and most datasets can do without

    numbering, metadata = plan(region), phonenumbers.PhoneMetadata.metadata_for_region(region)
    example = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
    assert metadata and metadata.mobile and metadata.fixed_line and example
    written = phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.NATIONAL)
    trunk = f"(?:{numbering.trunk})" + ("" if written.lstrip("(")[0] == numbering.trunk else "?")
    fillings = {
        "possible": f"^(?:{numbering.country_code})?(?:{numbering.trunk})?{numbering.valid}$",
        "mobile": f"^{trunk}(?:{metadata.mobile.national_number_pattern})$",
        "landline": f"^{trunk}(?:{metadata.fixed_line.national_number_pattern})$",
        "code": str(numbering.country_code),
        "domain": ".uk" if region == "GB" else f".{region.lower()}",
    }
    spellings = [region.lower(), *names.split(",")]
    return [sql(count, **fillings, names=spellings) for count in _OF_REGION]


def _choose(supports: list[_Support], national: int, abroad: int) -> str | None:
    """Among regions where the national numbers are valid, the one that the rest points to.

    A wrong region could make two countries' numbers one, so a tie gives none.
    """
    residents = sum(support.residents for support in supports)
    mailboxes = sum(support.mailboxes for support in supports)

    def pointed_to(support: _Support) -> float:
        return (
            support.dialled / max(abroad, 1)
            + support.residents / max(residents, 1)
            + support.mailboxes / max(mailboxes, 10) / 2
        )

    possible = [support for support in supports if support.possible >= 0.5 * national]
    favourite = max(possible, key=pointed_to, default=None)
    if favourite and pointed_to(favourite) >= 0.5:
        return favourite.region
    best_fit = max(support.fit for support in supports)
    best = [support for support in supports if support.fit >= 0.9 * best_fit]
    one_country_code = len({plan(support.region).country_code for support in best}) == 1
    return best[0].region if one_country_code and best_fit >= max(0.45 * national, 3) else None
