"""Junk values and patterns can be a customer's data, so Redis and the bus hold them encrypted.

The gateway seals what a person sends and opens what it shows. A run opens them for the engine.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from onefold_common.contracts.configuration import Configuration
from onefold_common.editing.junk import SEALED, JunkHolder, junk_of
from onefold_common.errors import BadInput
from onefold_common.secret import derived_key
from onefold_common.settings import Settings

Holder = TypeVar("Holder", bound=JunkHolder)


class JunkSeal:
    """Equal texts give equal seals, so the services can tell what an edit has changed."""

    def __init__(self, settings: Settings, customer: str) -> None:
        self._cipher = AESSIV(derived_key(settings, "junk"))
        self._owner = [customer.encode()]

    def sealed(self, holder: Holder) -> Holder:
        return _converted(holder, self._seal)

    def opened(self, configuration: Configuration) -> Configuration:
        """What was sealed under another key stays sealed, so that a person can replace it."""
        types = tuple(_converted(kind, self._open) for kind in configuration.identifier_types)
        return configuration.but(identifier_types=types)

    def for_engine(self, configuration: Configuration) -> Configuration:
        opened = self.opened(configuration)
        for kind in opened.identifier_types:
            if any(text.startswith(SEALED) for texts in junk_of(kind).values() for text in texts):
                raise BadInput(
                    f"The junk values of {kind.name} were encrypted under another "
                    "ONEFOLD_SECRET_KEY.",
                    "Enter them again, or have the operator restore the secret.",
                )
        return opened

    def _seal(self, text: str) -> str:
        return SEALED + b64encode(self._cipher.encrypt(text.encode(), self._owner)).decode()

    def _open(self, text: str) -> str:
        with suppress(InvalidTag, ValueError):
            return self._cipher.decrypt(b64decode(text.removeprefix(SEALED)), self._owner).decode()
        return text


def _converted(holder: Holder, convert: Callable[[str], str]) -> Holder:
    junk = {key: tuple(map(convert, filter(None, texts))) for key, texts in junk_of(holder).items()}
    return cast("Holder", holder.model_copy(update=junk))
