"""The one place where a Google client is made."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import google.auth
from google.api_core.client_info import ClientInfo
from google.api_core.retry import Retry
from google.auth import impersonated_credentials
from google.auth.credentials import AnonymousCredentials, Credentials
from google.cloud import bigquery
from google.oauth2 import service_account

from onefold_common.warehouse.bigquery.access import TOKEN_URI, Access, read_key
from onefold_common.warehouse.bigquery.errors import may_pass, plain_errors

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]

TIMEOUT = 60.0  # seconds for one request
PATIENCE = 60.0  # seconds of retries; after that the caller hears of an outage, and decides
FIRST_PAUSE = 1.0
PAGE_SIZE = 1000  # of a listing


def patiently(on_error: Callable[[Exception], None] | None = None) -> dict[str, Any]:
    """The keyword arguments of every call to the API. `on_error` may raise, to stop retrying."""
    retry = Retry(may_pass, FIRST_PAUSE, maximum=16, timeout=PATIENCE, on_error=on_error)
    return {"retry": retry, "timeout": TIMEOUT}


@lru_cache(maxsize=256)
def credentials(access: Access) -> Credentials:
    """Kept, with their token, so that a page does not first wait for Google to issue one."""
    if access.endpoint:
        return AnonymousCredentials()
    if access.key is not None:
        key = read_key(access.key)
        known = {
            "client_email": key.email,
            "private_key_id": key.key_id,
            "private_key": key.private_key,
            "token_uri": TOKEN_URI,
        }
        signed: Credentials = service_account.Credentials.from_service_account_info(
            known, scopes=_SCOPES
        )
        return signed
    with plain_errors():
        own: Credentials = google.auth.default(scopes=_SCOPES)[0]
    if access.impersonate is None:
        return own
    return impersonated_credentials.Credentials(own, access.impersonate, _SCOPES)


def connect(access: Access) -> bigquery.Client:
    return bigquery.Client(
        project=access.project,
        credentials=credentials(access),
        client_info=ClientInfo(user_agent="onefold"),
        client_options={"api_endpoint": access.endpoint} if access.endpoint else None,
    )
