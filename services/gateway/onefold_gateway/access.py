"""Who is asking: the platform's OIDC tokens, the printed sign-in link, and session cookies."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Annotated, Any

import jwt
from pydantic import Field, ValidationError

from onefold_common.contracts.base import Contract
from onefold_common.contracts.envelope import NAME_PATTERN, AccessRole
from onefold_common.secret import derived_key
from onefold_common.settings import Settings
from onefold_gateway.oidc import Issuer
from onefold_gateway.problems import HttpProblem

LINK_SECONDS = 30 * 24 * 3600
SESSION_SECONDS = 7 * 24 * 3600
LOCAL_USER = "Local user"  # whom the printed link signs in

_ROLES: tuple[AccessRole, ...] = ("staff", "editor", "viewer")


class User(Contract):
    name: Annotated[str, Field(min_length=1, max_length=320, pattern=NAME_PATTERN)]
    customer: Annotated[str, Field(pattern="^[ -~]{1,80}$")]
    role: AccessRole
    csrf_token: str = ""  # for X-CSRF-Token; only a session cookie needs one

    @property
    def can_edit(self) -> bool:
        return self.role != "viewer"


@dataclass(frozen=True)
class Session:
    cookie: str
    seconds: int


def sign_in_token(
    settings: Settings, customer: str = "demo", role: AccessRole = "staff", name: str = LOCAL_USER
) -> str:
    """Valid only where onefold runs embedded: in the sign-in link, or as a bearer token."""
    user = User(name=name, customer=customer, role=role)
    return _sign(derived_key(settings, "sign-in"), user, time.time() + LINK_SECONDS)


def sign_in_link(
    settings: Settings,
    base_url: str,
    customer: str = "demo",
    role: AccessRole = "staff",
    name: str = LOCAL_USER,
) -> str:
    return f"{base_url.rstrip('/')}/sign-in?token={sign_in_token(settings, customer, role, name)}"


class Gatekeeper:
    """Refuses to be built without an encryption key and a way to check tokens."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._link_key = derived_key(settings, "sign-in")
        self._session_key = derived_key(settings, "session")
        self._issuer = Issuer(settings) if settings.oidc_issuer or not settings.embedded else None
        # Cookies ignore ports: two onefolds on one host must not sign each other out.
        local_name = f"onefold-{hashlib.sha256(self._session_key).hexdigest()[:8]}"
        self.cookie_name = local_name if settings.embedded else "__Host-onefold"
        self.accepts_links = self._issuer is None

    async def from_token(self, token: str) -> User:
        return _user((await self._claims(token))[0])

    def from_cookie(self, cookie: str) -> User:
        return _user(self._verify(self._session_key, cookie))

    async def open_session(self, token: str) -> Session:
        """A session never outlives the token that opened it."""
        claims, expires = await self._claims(token)
        seconds = int(min(SESSION_SECONDS, expires - time.time()))
        user = _user(claims | {"csrf_token": secrets.token_urlsafe(24)})
        return Session(_sign(self._session_key, user, time.time() + seconds), seconds)

    def not_signed_in(self) -> HttpProblem:
        remedy = (
            "Open the sign-in link that onefold printed when it started."
            if self.accepts_links
            else "Sign in through your platform."
        )
        return HttpProblem("not_signed_in", "You are not signed in, or no longer.", remedy)

    async def _claims(self, token: str) -> tuple[dict[str, Any], float]:
        if self._issuer is None:
            claims = self._verify(self._link_key, token)
            return claims, claims["exp"]
        try:
            claims = await self._issuer.verify(token)
        except jwt.PyJWTError:
            raise self.not_signed_in() from None
        granted = claims.get(self._settings.oidc_role_claim)
        roles = granted if isinstance(granted, list) else [granted]
        return {
            "name": claims.get("email") or claims["sub"],
            "customer": claims.get(self._settings.oidc_customer_claim),
            "role": next((role for role in _ROLES if role in roles), None),
        }, float(claims["exp"])

    def _verify(self, key: bytes, token: str) -> dict[str, Any]:
        try:
            return jwt.decode(token, key, algorithms=["HS256"], options={"require": ["exp"]})
        except jwt.PyJWTError:
            raise self.not_signed_in() from None


def _sign(key: bytes, user: User, expires: float) -> str:
    return jwt.encode(user.model_dump(exclude_defaults=True) | {"exp": int(expires)}, key, "HS256")


def _user(claims: dict[str, Any]) -> User:
    try:
        return User.model_validate(claims)
    except ValidationError:
        raise HttpProblem(
            "forbidden",
            "Your token names no onefold customer or role.",
            "Ask your platform's administrator for access.",
        ) from None
