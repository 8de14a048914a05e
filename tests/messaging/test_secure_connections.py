"""TLS and passwords, against servers that demand them."""

import asyncio
import ssl
from contextlib import closing, suppress

import pytest
import redis

from onefold_common.contracts.envelope import CommandAccepted
from onefold_common.errors import BadInput, Outage
from onefold_common.messaging.client import Client
from onefold_common.messaging.kafka_bus import KafkaBus
from onefold_common.messaging.valkey import server_command
from onefold_common.settings import Settings
from tests.messaging.workshop import Order, Workshop
from tests.support.certificates import write_certificate
from tests.support.processes import Process, accepts, free_port


@pytest.fixture
def secure_kafka(own_kafka, kafka):
    return kafka | {
        "kafka_servers": own_kafka.secure_servers,
        "kafka_ca_file": own_kafka.certificate,
        "kafka_username": "onefold",
        "kafka_password": own_kafka.password,
    }


@pytest.fixture
async def secure_redis(tmp_path):
    """The embedded Valkey is built without TLS, so a proxy ends it, as in managed services."""
    certificate, key = write_certificate(tmp_path)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    port = free_port()

    async def copy(reader, writer):
        with closing(writer), suppress(OSError):
            while chunk := await reader.read(65536):
                writer.write(chunk)

    async def forward(reader, writer):
        inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer))

    options = ["--bind", "127.0.0.1", "--port", port, "--requirepass", "sesame"]
    with Process([*server_command(tmp_path), *options], tmp_path / "valkey.log") as server:
        server.wait_until(lambda: accepts(port))
        with closing(await asyncio.start_server(forward, "127.0.0.1", ssl=context)) as proxy:
            address = f"127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            yield f"rediss://:sesame@{address}?ssl_ca_certs={certificate}"


async def test_kafka_over_tls_with_a_password(system, secure_kafka):
    running = await system(Workshop().service, **secure_kafka)
    assert isinstance(await running.client.ask(Order(), wait=15), CommandAccepted)


@pytest.mark.parametrize(
    "fault", [{"kafka_password": "wrong"}, {"kafka_ca_file": None, "kafka_tls": True}]
)
async def test_kafka_with_a_wrong_password_or_an_unknown_certificate(secure_kafka, fault):
    with pytest.raises(Outage):
        await KafkaBus(Settings(**secure_kafka | fault)).connect()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"kafka_username": "u"}, "no password"),
        ({"kafka_username": "u", "kafka_password": "p", "kafka_sasl_mechanism": "PLAIN"}, "clear"),
        ({"kafka_ca_file": "missing.pem"}, "cannot be read"),
    ],
)
def test_unsafe_or_incomplete_kafka_settings_are_refused(settings, words):
    with pytest.raises(BadInput, match=words):
        KafkaBus(Settings(kafka_servers="127.0.0.1:1", **settings))


async def test_redis_over_tls_with_a_password(secure_redis, system):
    running = await system(Workshop().service, redis_url=secure_redis)
    assert isinstance(await running.client.ask(Order(), wait=15), CommandAccepted)

    unverified = Client(Settings(redis_url=secure_redis.partition("?")[0]))
    with pytest.raises(redis.ConnectionError, match="CERTIFICATE_VERIFY_FAILED"):
        await unverified.redis.ping()
    with pytest.raises(BadInput, match="refused the password"):
        await system(redis_url=secure_redis.replace("sesame", "wrong"))
