"""A stand-in for the platform's OIDC issuer."""

import json
import time

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.algorithms import ECAlgorithm


class Issuer:
    def __init__(self, folder, key_id="first"):
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._key_id = key_id
        public = ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        self.keys_file = folder / f"{key_id}.jwks.json"
        self.keys_file.write_text(json.dumps({"keys": [public | {"kid": key_id, "use": "sig"}]}))
        self.settings = {
            "oidc_issuer": "https://platform.example",
            "oidc_audience": "onefold",
            "oidc_jwks_file": self.keys_file,
        }

    def token(self, customer="acme", role="editor", name="editor@acme.example", **claims):
        """A claim given as None is left out."""
        claims = {
            "iss": self.settings["oidc_issuer"],
            "aud": self.settings["oidc_audience"],
            "exp": int(time.time()) + 3600,
            "sub": name,
            "onefold_customer": customer,
            "onefold_role": role,
        } | claims
        given = {claim: value for claim, value in claims.items() if value is not None}
        return jwt.encode(given, self._key, "ES256", headers={"kid": self._key_id})
