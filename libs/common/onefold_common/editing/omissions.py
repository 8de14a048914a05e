"""Settings that an uploaded file leaves out keep their registered values."""

from typing import TypeVar

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration, IdentifierType

Part = TypeVar("Part", bound=Contract)


def with_omitted_settings(uploaded: Configuration, registered: Configuration) -> Configuration:
    """Call it on a configuration as parsed: once written out again, it states every key."""
    known = {kind.name: kind for kind in registered.identifier_types}
    types = tuple(_type(kind, known.get(kind.name, kind)) for kind in uploaded.identifier_types)
    limits = _kept(uploaded.profile_limits, registered.profile_limits)
    return _kept(uploaded, registered, "default_phone_region").but(
        identifier_types=types, profile_limits=limits
    )


def _type(kind: IdentifierType, known: IdentifierType) -> IdentifierType:
    guards = _kept(kind.guards, known.guards)
    return _kept(kind, known, "junk_values", "junk_patterns").but(guards=guards)


def _kept(given: Part, known: Part, *keys: str) -> Part:
    """`given`, with what it omits of `keys`, or of all its keys, taken from `known`."""
    omitted = set(keys or type(given).model_fields) - given.model_fields_set
    return given.model_copy(update={key: getattr(known, key) for key in omitted})
