"""Keys for separate purposes, all derived from the operator's one secret."""

from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from onefold_common.errors import BadInput
from onefold_common.settings import Settings

MIN_SECRET_LENGTH = 32


def derived_key(settings: Settings, purpose: str) -> bytes:
    secret = settings.secret_key.get_secret_value() if settings.secret_key else ""
    if len(secret) < MIN_SECRET_LENGTH:
        raise BadInput(
            "There is no encryption key, or it is too short.",
            f"Set ONEFOLD_SECRET_KEY to at least {MIN_SECRET_LENGTH} random characters.",
        )
    return HKDF(SHA256(), length=32, salt=None, info=purpose.encode()).derive(secret.encode())
