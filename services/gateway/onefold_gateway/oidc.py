"""Checking the platform's OIDC tokens against its published keys."""

from typing import Any

import anyio
import jwt

from onefold_common.errors import BadInput, Outage
from onefold_common.settings import Settings

# Asymmetric only: with a shared-secret algorithm, the public key would serve to sign.
ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "EdDSA"]
CLOCK_SKEW_SECONDS = 30
FETCH_SECONDS = 5


class Issuer:
    def __init__(self, settings: Settings) -> None:
        keys_given = settings.oidc_jwks_url or settings.oidc_jwks_file
        if not (settings.oidc_issuer and settings.oidc_audience and keys_given):
            raise BadInput(
                "There is no way to check who signs in.",
                "Set ONEFOLD_OIDC_ISSUER, ONEFOLD_OIDC_AUDIENCE and ONEFOLD_OIDC_JWKS_URL.",
            )
        self._settings = settings
        self._threads = anyio.CapacityLimiter(4)  # a slow issuer must not take everyone's
        self._keys: jwt.PyJWKSet | jwt.PyJWKClient
        try:
            if settings.oidc_jwks_file:
                self._keys = jwt.PyJWKSet.from_json(settings.oidc_jwks_file.read_text())
            else:
                self._keys = jwt.PyJWKClient(settings.oidc_jwks_url, timeout=FETCH_SECONDS)
        except (OSError, ValueError, jwt.PyJWTError):
            raise BadInput(
                "The keys that check tokens cannot be read.",
                "Check ONEFOLD_OIDC_JWKS_URL or ONEFOLD_OIDC_JWKS_FILE.",
            ) from None

    async def verify(self, token: str) -> dict[str, Any]:
        """The token's claims, or a PyJWTError."""
        return jwt.decode(
            token,
            await self._key(jwt.get_unverified_header(token).get("kid", "")),
            algorithms=ALGORITHMS,
            audience=self._settings.oidc_audience,
            issuer=self._settings.oidc_issuer,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "sub"]},
        )

    async def _key(self, key_id: str) -> jwt.PyJWK:
        if isinstance(self._keys, jwt.PyJWKSet):
            if key := jwt.PyJWKClient.match_kid(self._keys.keys, key_id):
                return key
            raise jwt.InvalidTokenError
        try:
            return await anyio.to_thread.run_sync(
                self._keys.get_signing_key, key_id, limiter=self._threads
            )
        except (jwt.PyJWKClientConnectionError, ValueError):
            raise Outage("Sign-ins cannot be checked just now.", "Try again shortly.") from None
