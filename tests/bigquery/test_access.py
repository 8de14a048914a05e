"""Credentials: an uploaded file can make the server do nothing but sign for Google."""

import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth.credentials import AnonymousCredentials
from google.auth.exceptions import DefaultCredentialsError

from onefold_common.errors import BadInput
from onefold_common.warehouse.bigquery.access import TOKEN_URI, Access, read_key
from onefold_common.warehouse.bigquery.client import credentials
from onefold_common.warehouse.bigquery.datasets import list_datasets
from onefold_common.warehouse.bigquery.names import parse_address

ACCOUNT = "onefold@acme-data.iam.gserviceaccount.com"
ELSEWHERE = "http://127.0.0.1:9/token"


@pytest.fixture(autouse=True)
def own_credentials(monkeypatch, request):
    own = AnonymousCredentials()
    request.addfinalizer(credentials.cache_clear)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setattr("google.auth.default", lambda **_: (own, None))
    return own


@pytest.fixture(scope="module")
def key():
    pem = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return {
        "type": "service_account",
        "project_id": "acme-data",
        "private_key_id": "0123abcd",
        "private_key": pem.decode(),
        "client_email": ACCOUNT,
        "token_uri": TOKEN_URI,
    }


def test_a_key_signs_as_its_account_and_is_never_shown(key):
    text = "\ufeff" + json.dumps(key | {"quota_project_id": "someone-else"})
    access = Access("acme-data", key=text)
    signer = credentials(access)
    assert (signer.service_account_email, signer.quota_project_id) == (ACCOUNT, None)
    assert "PRIVATE KEY" not in repr(access) + repr(read_key(text))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"type": "external_account", "credential_source": {"file": "token.txt"}}, "not a service"),
        ({"type": "authorized_user"}, "not a service"),
        ({"token_uri": ELSEWHERE}, "token address"),
        ({"token_uri": f"{TOKEN_URI}.example"}, "token address"),
        ({"token_uri": None}, "token address"),
        ({"universe_domain": "example.test"}, "token address"),
        ({"client_email": f"{ACCOUNT}/../other"}, "client_email"),
        ({"project_id": "acme/../other"}, "project ID"),
        ({"private_key": "-----BEGIN PRIVATE KEY-----\nSECRET\n"}, "damaged"),
        ({"private_key": ["SECRET"]}, "no private_key"),
        ({"padding": "SECRET" * 2000}, "too large"),
    ],
)
def test_anything_but_googles_own_key_is_refused(key, change, cause):
    with pytest.raises(BadInput, match=cause) as raised:
        Access("acme-data", key=json.dumps(key | change))
    assert "SECRET" not in str(raised.value)


@pytest.mark.parametrize("text", ["", "SECRET", "[]", "[" * 8000])
def test_what_is_not_a_json_document_is_refused(text):
    with pytest.raises(BadInput, match="not a JSON document"):
        read_key(text)


def test_impersonation_starts_from_the_servers_own_credentials(own_credentials):
    assert credentials(Access("acme-data")) is own_credentials
    assert credentials(Access("acme-data", impersonate=ACCOUNT)).service_account_email == ACCOUNT
    with pytest.raises(BadInput, match="service account's address"):
        Access("acme-data", impersonate="anna@example.com")


def test_a_machine_without_credentials_is_told_how_to_get_them(monkeypatch):
    def none_found(**_):
        raise DefaultCredentialsError("none")

    monkeypatch.setattr("google.auth.default", none_found)
    with pytest.raises(BadInput, match="gcloud auth"):
        credentials(Access("acme-data"))


def test_an_emulator_is_sent_no_credential(key, stand_in):
    assert list_datasets(Access("acme-data", key=json.dumps(key), endpoint=stand_in.url))
    assert {request.authorization for request in stand_in.requests} == {None}


@pytest.mark.parametrize(
    "text",
    [
        "bigquery://",
        "bigquery://acme",
        "bigquery://acme/a/b",
        "bigquery://acme/a`b",
        "bigquery://A B/c",
    ],
)
def test_a_malformed_address_is_refused(text):
    with pytest.raises(BadInput):
        parse_address(text)


def test_an_address_may_name_a_project_of_a_domain():
    assert parse_address("bigquery://acme.com:data/crm/") == ("acme.com:data", "crm")
