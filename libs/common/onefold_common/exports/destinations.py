"""What each destination's upload looks like, and how it wants emails and phones prepared."""

import re
from dataclasses import dataclass, field
from typing import Literal

from onefold_common.contracts.exports import Destination, ExportSettings

Content = Literal[
    "profile", "email", "phone", "event_id", "event_name", "time", "value", "currency"
]
EmailRule = Literal["as_is", "gmail_mailbox", "any_mailbox"]  # a mailbox has no dots or +suffix
PhoneRule = Literal["plus", "digits", "digits_8_to_15"]
TimeStyle = Literal["timestamp", "with_offset", "utc", "seconds", "milliseconds"]

DESTINATION_NAMES: dict[Destination, str] = {
    "google_ads": "Google Ads",
    "meta_ads": "Meta Ads",
    "microsoft_ads": "Microsoft Ads",
    "openai_ads": "OpenAI Ads",
    "enrichment": "Enrichment providers",
    "language_model": "Language models",
    "own_systems": "Your own systems",
}


@dataclass(frozen=True)
class Recipe:
    columns: dict[Content, str] = field(default_factory=dict)  # their headers, in order
    email: EmailRule = "as_is"
    phone: PhoneRule = "plus"
    time: TimeStyle = "timestamp"
    per_event: int = 1  # emails, and phones; more than one make a list
    preamble: str = ""  # a line that the platform wants above a file's headers


def _event(name: str, time: str, value: str, currency: str) -> dict[Content, str]:
    return {"event_name": name, "time": time, "value": value, "currency": currency}


_CONVERSION = _event(
    "Conversion Name", "Conversion Time", "Conversion Value", "Conversion Currency"
)
_EVENT = _event("event_name", "event_time", "value", "currency")

_LISTS: dict[Destination, Recipe] = {
    "google_ads": Recipe({"email": "Email", "phone": "Phone"}, email="gmail_mailbox"),
    "meta_ads": Recipe({"email": "email", "phone": "phone"}, phone="digits"),
    "microsoft_ads": Recipe({"email": "Email"}),
    "openai_ads": Recipe({"email": "email_sha256", "phone": "phone_number_sha256"}),
}
_CONVERSIONS: dict[Destination, Recipe] = {
    "google_ads": Recipe(
        {"email": "Email", "phone": "Phone Number", **_CONVERSION, "event_id": "Order ID"},
        email="gmail_mailbox",
        time="with_offset",
    ),
    "meta_ads": Recipe(
        {"email": "email", "phone": "phone", **_EVENT, "event_id": "event_id"},
        phone="digits",
        time="seconds",
    ),
    "microsoft_ads": Recipe(
        {**_CONVERSION, "email": "Hashed Email Address", "phone": "Hashed Phone Number"},
        email="any_mailbox",
        time="utc",
        preamble="Parameters:TimeZone=+0000",
    ),
    "openai_ads": Recipe(
        {
            "event_id": "id",
            **_event("type", "timestamp_ms", "value", "currency"),
            "email": "emails_sha256",
            "phone": "phone_numbers_sha256",
        },
        phone="digits_8_to_15",
        time="milliseconds",
        per_event=3,
    ),
}
_PLAIN_PROFILES = Recipe({"profile": "bpp_user_id"})
_PLAIN_EVENTS = Recipe({"profile": "bpp_user_id", "event_id": "event_id", **_EVENT})


def recipe(export: ExportSettings) -> Recipe:
    if export.kind == "signal":
        return _CONVERSIONS.get(export.destination, _PLAIN_EVENTS)
    return _LISTS.get(export.destination, _PLAIN_PROFILES)


def headers(export: ExportSettings) -> tuple[str, ...]:
    """The recipe's columns, then one for each field, under a name that BigQuery accepts."""
    own = [*recipe(export).columns.values()]
    taken = {header.lower() for header in own}
    names = (re.sub(r"\W", "_", name) for name in export.fields)
    return (*own, *(f"field_{name}" if name.lower() in taken else name for name in names))
