"""The base of every contract."""

from pydantic import BaseModel, ConfigDict


class Contract(BaseModel):
    """Immutable, and never repeats its input in a validation error."""

    # Schemas are built on first use: a short command touches few of them.
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)
