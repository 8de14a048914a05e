"""Labels, roles, rules and the user model."""

from collections.abc import Iterable

from onefold_common.contracts.edits import Edit, EditType
from onefold_common.contracts.registry import EditFields, EditRules, EditUserModel, SetRoles
from onefold_common.editing.apply import apply_edits
from onefold_common.editing.history import Author
from onefold_common.messaging.effects import Outcome
from onefold_schema_registry.domain.state import Registry
from onefold_schema_registry.domain.versions import commit


def edit(
    registry: Registry, command: EditFields | EditRules | EditUserModel | SetRoles
) -> Outcome[Registry]:
    _, registered = registry.registered(command)
    edits: Iterable[Edit] = (
        [EditType(name=name, role=role) for name, role in command.roles.items()]
        if isinstance(command, SetRoles)
        else command.edits
    )
    author = Author.of(command, command.editor)
    edited = registry.history.attempt(
        lambda: apply_edits(registered, edits), author, command.revision
    )
    return commit(registry, command, edited, seen=command.revision, editor=command.editor)
