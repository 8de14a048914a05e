"""The Schema Integrity Check: asking for it, and keeping its latest result."""

from onefold_common.contracts.envelope import Note
from onefold_common.contracts.registry import CheckIntegrity, Integrity, IntegrityCheckRequested
from onefold_common.contracts.resolution import IntegrityChecked, IntegrityCheckFailed
from onefold_common.contracts.work import PATIENCE, SILENCE, Failure, Work
from onefold_common.messaging.effects import Outcome, SetTimer
from onefold_schema_registry.domain.state import Registry


class IntegrityCheckWentQuiet(Note):
    """Nothing has been heard of the integrity check for too long."""

    owner = "schema-registry"
    request_id: str


def start(registry: Registry, command: CheckIntegrity) -> Outcome[Registry]:
    source, registered = registry.registered(command)
    if registry.integrity.check and registry.integrity.check.running:
        return Outcome(registry)
    request = IntegrityCheckRequested(source=source, datasource=source.id, configuration=registered)
    note = IntegrityCheckWentQuiet(request_id=request.id)
    timer = SetTimer("integrity", command.time + PATIENCE, note)
    return Outcome(_with_check(registry, Work(request_id=request.id)), request, timer)


def record(registry: Registry, event: IntegrityChecked) -> Outcome[Registry]:
    if not registry.concerns(event):
        return Outcome(registry)
    check = registry.integrity.check
    if check and (check.request_id == event.request_id or check.failure):
        check = check.done()
    if event.time < (registry.integrity.checked_at or event.time):
        return Outcome(_with_check(registry, check))  # a later result has overtaken it
    integrity = Integrity(check=check, checked_at=event.time, problems=event.problems)
    return Outcome(registry.but(integrity=integrity))


def give_up(
    registry: Registry, event: IntegrityCheckFailed | IntegrityCheckWentQuiet
) -> Outcome[Registry]:
    check = registry.integrity.check
    if not (check and check.running and check.request_id == event.request_id):
        return Outcome(registry)
    failure = SILENCE
    if isinstance(event, IntegrityCheckFailed):
        failure = Failure.of(event)
    return Outcome(_with_check(registry, check.failed(failure)))


def _with_check(registry: Registry, check: Work | None) -> Registry:
    return registry.but(integrity=registry.integrity.but(check=check))
