"""The one way to a new version. Every command passes through it, so none escapes the rules."""

from collections.abc import Sequence

from onefold_common.contracts.add_only import require_add_only
from onefold_common.contracts.checks import require_no_blockers
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.envelope import Command, Message
from onefold_common.contracts.registry import ChangeKind, SchemaChanged, UserFieldsInUse, Version
from onefold_common.contracts.wizard import Activated, StartedOver
from onefold_common.editing.differences import differences
from onefold_common.editing.history import Author
from onefold_common.exports.access import kept_closed
from onefold_common.exports.catalogue import Catalogue, FieldKind
from onefold_common.messaging.effects import CancelTimer, Outcome, Refused
from onefold_common.words import listed
from onefold_schema_registry.domain.state import Registry

VERSIONS_KEPT = 1000


def register(registry: Registry, event: Activated) -> Outcome[Registry]:
    if event.source.generation <= registry.generation:
        return Outcome(registry)
    fresh = Registry(generation=event.source.generation, source=event.source)
    summary = f"Activated {listed([table.name for table in event.configuration.used_tables])}"
    return _publish(fresh, event.configuration, event, event.actor, summary, ("activated",))


def forget(registry: Registry, event: StartedOver) -> Outcome[Registry]:
    if event.source.generation < registry.generation:
        return Outcome(registry)
    emptied = Registry(generation=event.source.generation)
    return Outcome(emptied, CancelTimer("discovery"), CancelTimer("integrity"))


def note_fields_in_use(registry: Registry, event: UserFieldsInUse) -> Outcome[Registry]:
    if not registry.concerns(event) or event.time < (registry.fields_in_use_as_of or event.time):
        return Outcome(registry)
    return Outcome(registry.but(fields_in_use=event.uses, fields_in_use_as_of=event.time))


def commit(
    registry: Registry,
    command: Command,
    proposed: Configuration,
    *,
    seen: int | None = None,
    editor: str | None = None,
    summary: str = "",
) -> Outcome[Registry]:
    """The version rises only when the content changes."""
    _, registered = registry.registered(command)
    if seen is not None and seen > registry.version:
        raise Refused("conflict", f"The registry has no version {seen}.", "Reload it.")
    proposed = kept_closed(registered, proposed)
    require_add_only(registered, proposed)
    require_no_blockers(proposed)
    _protect_fields_in_use(registry, registered, proposed)
    changed = list(differences(registered, proposed))
    if not changed:
        return Outcome(registry)

    subjects = [difference.subject for difference in changed]
    history = registry.history.record(
        subjects,
        Author.of(command, editor),
        registry.version if seen is None else seen,
        registry.version + 1,
    )
    kinds = tuple(dict.fromkeys(difference.kind for difference in changed))
    summary = summary or _summary(registered, proposed, subjects)
    return _publish(registry.but(history=history), proposed, command, command.actor, summary, kinds)


def _publish(
    registry: Registry,
    configuration: Configuration,
    cause: Message,
    author: str,
    summary: str,
    kinds: tuple[ChangeKind, ...],
) -> Outcome[Registry]:
    assert registry.source
    version = Version(number=registry.version + 1, author=author, time=cause.time, summary=summary)
    changed = SchemaChanged(
        source=registry.source,
        datasource=registry.source.id,
        configuration=configuration,
        version=version.number,
        author=author,
        changes=kinds,
    )
    versions = (version, *registry.versions[: VERSIONS_KEPT - 1])
    published = registry.but(configuration=configuration, version=version.number, versions=versions)
    return Outcome(published, changed)


def _protect_fields_in_use(registry: Registry, old: Configuration, new: Configuration) -> None:
    if not registry.fields_in_use or old.user_model == new.user_model:
        return
    before, after = _shapes(old), _shapes(new)
    for name, exports in registry.fields_in_use.items():
        if name in before and after.get(name) != before[name]:
            raise Refused(
                "conflict",
                f"The profile field {name} is used by {listed(exports)}, so it cannot be "
                "dropped, renamed or given another type.",
                "Take it out of those exports first.",
            )


def _shapes(configuration: Configuration) -> dict[str, tuple[FieldKind, bool]]:
    """Each profile field as an export sees it: its kind, and whether it holds a list."""
    offered = Catalogue(configuration).fields
    return {
        field.name: (offered[field.name].kind, field.rule == "list")
        for field in configuration.user_model or ()
    }


def _summary(old: Configuration, new: Configuration, subjects: Sequence[str]) -> str:
    before, after = ({field.name for field in each.user_model or ()} for each in (old, new))
    if before != after:
        moves = (("added", after - before), ("removed", before - after))
        said = (f"{verb} {listed(sorted(names))}" for verb, names in moves if names)
        return f"User model: {'; '.join(said)}"
    return f"Changed {listed(subjects)}"
