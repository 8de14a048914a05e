"""Everything that an operator can set, read from `ONEFOLD_*` environment variables."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from onefold_common.errors import BadInput


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ONEFOLD_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    # With no Redis URL, `onefold serve` starts a Valkey of its own and turns `embedded` on.
    redis_url: SecretStr | None = None
    embedded: bool = False
    data_dir: Path = Path(".onefold")
    local_root: Path | None = None  # local connections read nothing outside it
    secret_key: SecretStr | None = None

    # With no Kafka servers, the bus is Redis streams.
    kafka_servers: str = ""
    kafka_prefix: str = Field("", pattern=r"^[A-Za-z0-9._-]*$")  # of every topic and group
    kafka_tls: bool = False
    kafka_ca_file: Path | None = None
    kafka_certificate_file: Path | None = None
    kafka_key_file: Path | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    kafka_username: str = ""
    kafka_password: SecretStr | None = None
    kafka_partitions: int = Field(12, ge=1)
    kafka_replicas: int = Field(1, ge=1)
    kafka_session_seconds: float = Field(10, gt=0)
    kafka_poll_interval_seconds: float = Field(300, gt=0)

    job_slots: int = Field(4, ge=1)  # per service and process
    job_lease_seconds: float = Field(30, gt=0)
    job_limit_seconds: float = Field(12 * 3600, gt=0)
    drain_seconds: float = Field(20, ge=0)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    operations_port: int | None = Field(None, ge=0, le=65535)  # /readyz and /metrics
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    oidc_issuer: str = ""
    oidc_audience: str = ""
    oidc_jwks_url: str = ""
    oidc_jwks_file: Path | None = None  # instead of the URL
    oidc_customer_claim: str = "onefold_customer"
    oidc_role_claim: str = "onefold_role"
    platform_origin: str = ""  # whose pages may post a token to /sign-in
    requests_per_second: float = Field(50, gt=0)  # per user and gateway replica

    # Both start from the server's own Google identity, so the operator grants them by customer.
    server_credentials_for: tuple[str, ...] = ()
    impersonation_for: dict[str, tuple[str, ...]] = Field(default_factory=dict)

    bigquery_endpoint: str | None = None  # an emulator

    llm_base_url: str = ""
    llm_model: str = ""
    llm_api_key: SecretStr | None = None
    llm_seconds: float = 60  # for one analysis's labels; rules write those still missing then

    pubsub_topic: str = ""  # projects/PROJECT/topics/TOPIC
    pubsub_endpoint: str = ""  # a regional one, if the gate's replicas lie in several regions


def read_settings(**options: Any) -> Settings:
    """The environment's settings, overridden by those `options` that were given."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        name = f"ONEFOLD_{fault['loc'][0]}".upper() if fault["loc"] else "A setting"
        raise BadInput(f"{name} is not valid: {fault['msg']}.") from None
