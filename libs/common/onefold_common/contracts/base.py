"""The base of every contract."""

from typing import Self

from pydantic import BaseModel, ConfigDict


class Contract(BaseModel):
    """Immutable, and never repeats its input in a validation error."""

    # Schemas are built on first use: a short command touches few of them.
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed, and not validated."""
        return self.model_copy(update=changes)
