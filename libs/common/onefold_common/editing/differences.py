"""What differs between two configurations, in words: "the label of crm.city"."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.registry import ChangeKind
from onefold_common.editing.workbench import Item

_Attributes = Mapping[str, tuple[str, ChangeKind]]

_PRESENTATION: _Attributes = {
    "label": ("label", "presentation"),
    "description": ("description", "presentation"),
    "visible": ("visibility", "presentation"),
}
_OF_TYPES: _Attributes = {
    "role": ("role", "identity"),
    "format": ("format", "identity"),
    "guards": ("guards", "identity"),
    "junk_values": ("junk values", "identity"),
    "junk_patterns": ("junk patterns", "identity"),
}
_OF_TABLES: _Attributes = {
    "type": ("type", "tables"),
    "time_column": ("time column", "tables"),
    "time_format": ("time format", "tables"),
}
_OF_FIELDS: _Attributes = {"identifier_type": ("identifier type", "tables"), **_PRESENTATION}
_OF_USER_FIELDS: _Attributes = {
    "sources": ("sources", "user_model"),
    "rule": ("rule", "user_model"),
    **_PRESENTATION,
}


class Difference(NamedTuple):
    subject: str
    kind: ChangeKind


def differences(old: Configuration, new: Configuration) -> Iterator[Difference]:
    """Something added or removed differs in every attribute."""
    if old.default_phone_region != new.default_phone_region:
        yield Difference("the phone region", "identity")
    if old.profile_limits != new.profile_limits:
        yield Difference("the profile size limits", "identity")
    yield from _among(old.identifier_types, new.identifier_types, "the type ", _OF_TYPES)
    yield from _among(old.tables, new.tables, "the table ", _OF_TABLES)
    for name, before, after in _changed(old.tables, new.tables):
        fields = before.fields if before else (), after.fields if after else ()
        yield from _among(*fields, f"{name}.", _OF_FIELDS)
    yield from _among(
        old.user_model or (), new.user_model or (), "the profile field ", _OF_USER_FIELDS
    )


def _changed(
    old: Sequence[Item], new: Sequence[Item]
) -> Iterator[tuple[str, Item | None, Item | None]]:
    before = {item.name: item for item in old}
    for item in new:
        if (previous := before.pop(item.name, None)) is not item:
            yield item.name, previous, item
    for name, item in before.items():
        yield name, item, None


def _among(
    old: Sequence[Item], new: Sequence[Item], prefix: str, attributes: _Attributes
) -> Iterator[Difference]:
    for name, before, after in _changed(old, new):
        for attribute, (words, kind) in attributes.items():
            if not (before and after) or getattr(before, attribute) != getattr(after, attribute):
                yield Difference(f"the {words} of {prefix}{name}", kind)
