"""TLS and authentication for Kafka, from the settings."""

import ssl

from faststream.security import BaseSecurity, SASLPlaintext, SASLScram256, SASLScram512

from onefold_common.errors import BadInput
from onefold_common.settings import Settings

MECHANISMS = {"PLAIN": SASLPlaintext, "SCRAM-SHA-256": SASLScram256, "SCRAM-SHA-512": SASLScram512}


def kafka_security(settings: Settings) -> BaseSecurity:
    context = _tls_context(settings)
    if not settings.kafka_username:
        return BaseSecurity(ssl_context=context)
    if settings.kafka_password is None:
        raise BadInput("Kafka has a user name but no password.", "Set ONEFOLD_KAFKA_PASSWORD.")
    if context is None and settings.kafka_sasl_mechanism == "PLAIN":
        raise BadInput(
            "SASL PLAIN would send Kafka's password in the clear.", "Set ONEFOLD_KAFKA_TLS=true."
        )
    security: BaseSecurity = MECHANISMS[settings.kafka_sasl_mechanism](
        settings.kafka_username, settings.kafka_password.get_secret_value(), ssl_context=context
    )
    return security


def _tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not (settings.kafka_tls or settings.kafka_ca_file or settings.kafka_certificate_file):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_certificate_file:
            context.load_cert_chain(settings.kafka_certificate_file, settings.kafka_key_file)
    except OSError:
        raise BadInput(
            "Kafka's TLS files cannot be read as PEM.",
            "Check the settings ONEFOLD_KAFKA_*_FILE.",
        ) from None
    return context
