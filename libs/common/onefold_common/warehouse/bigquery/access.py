"""Who onefold is when it calls BigQuery. Checked without any network."""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from onefold_common.errors import BadInput
from onefold_common.warehouse.bigquery.names import check_project

TOKEN_URI = "https://oauth2.googleapis.com/token"
_OLD_TOKEN_URI = "https://accounts.google.com/o/oauth2/token"
_ACCOUNT = re.compile(r"[a-z0-9-]{1,64}@[a-z0-9.-]{1,253}\.gserviceaccount\.com")
_MAX_KEY_CHARACTERS = 8192  # Google's keys have about 2,400
_NEW_KEY = "Create a JSON key under IAM & Admin > Service Accounts > Keys, and use it unchanged."


@dataclass(frozen=True)
class Key:
    """All that onefold takes from an uploaded key: no address or path in it is ever used."""

    project: str
    email: str
    key_id: str = field(repr=False)
    private_key: str = field(repr=False)


@dataclass(frozen=True)
class Access:
    """With neither `key` nor `impersonate`, the server's own credentials."""

    project: str  # runs and pays for the jobs
    key: str | None = field(default=None, repr=False)
    impersonate: str | None = None
    endpoint: str | None = None  # an emulator, which never gets a credential

    def __post_init__(self) -> None:
        check_project(self.project)
        if self.key is not None and self.impersonate is not None:
            raise BadInput("A connection has a key or an account to impersonate, not both.")
        if self.key is not None:
            read_key(self.key)
        if self.impersonate is not None and not _ACCOUNT.fullmatch(self.impersonate):
            raise BadInput(
                "That is not a service account's address.",
                "It looks like name@project.iam.gserviceaccount.com.",
            )


@lru_cache(maxsize=256)  # checking an RSA key takes 40 ms
def read_key(text: str) -> Key:
    """Google's other credential files can name a file to read, a host or a command to run."""
    document = _document(text)
    if document.get("type") != "service_account":
        raise BadInput("That file is not a service-account key.", _NEW_KEY)
    if (
        document.get("token_uri") not in (TOKEN_URI, _OLD_TOKEN_URI)
        or document.get("universe_domain", "googleapis.com") != "googleapis.com"
    ):
        raise BadInput("That key does not name Google's own token address.", _NEW_KEY)
    key = Key(
        *(
            _text(document, name)
            for name in ("project_id", "client_email", "private_key_id", "private_key")
        )
    )
    check_project(key.project)
    if not _ACCOUNT.fullmatch(key.email):
        raise BadInput("That key's client_email is not a service account's address.", _NEW_KEY)
    if not _is_rsa(key.private_key):
        raise BadInput("That key's private_key is damaged.", _NEW_KEY)
    return key


def _document(text: str) -> dict[str, object]:
    if len(text) > _MAX_KEY_CHARACTERS:
        raise BadInput("That file is too large to be a service-account key.", _NEW_KEY)
    try:
        document = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise BadInput("That key is not a JSON document.", _NEW_KEY)
    return document


def _text(document: dict[str, object], name: str) -> str:
    value = document.get(name)
    if not isinstance(value, str) or not value:
        raise BadInput(f"That key has no {name}.", _NEW_KEY)
    return value


def _is_rsa(pem: str) -> bool:
    try:
        return isinstance(load_pem_private_key(pem.encode(), password=None), RSAPrivateKey)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return False
