"""The label that marks what onefold made, and the format in which it made it."""

from collections.abc import Mapping

from onefold_common.errors import BadInput

LABEL = "onefold_format"
FORMAT = 1
LABELS = {LABEL: str(FORMAT)}


def is_ours(name: str, labels: Mapping[str, str]) -> bool:
    if LABEL not in labels:
        return False
    if labels[LABEL] != str(FORMAT):
        raise BadInput(f"{name} was written by a newer onefold.", "Upgrade onefold.")
    return True


def require_ours(name: str, labels: Mapping[str, str]) -> None:
    if not is_ours(name, labels):
        raise BadInput(
            f"{name} exists and onefold did not make it, so onefold will not change it.",
            "Rename it, or choose another target.",
        )
