"""The name of a time zone."""

from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

_names = cache(available_timezones)


def _known(name: str) -> str:
    if name != "UTC" and name not in _names():
        raise ValueError("no such time zone")
    return name


TimeZone = Annotated[
    str, Field(max_length=64, description="An IANA name: Europe/Rome."), AfterValidator(_known)
]
