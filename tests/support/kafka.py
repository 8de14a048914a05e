"""Apache Kafka for tests: an address from the environment, its own jars, or a container."""

import fcntl
import os
import secrets
import shutil
import subprocess
from pathlib import Path
from uuid import uuid4

import pytest

from tests.support.certificates import write_certificate
from tests.support.processes import ROOT, Process, accepts, free_port

POM = Path(__file__).with_name("kafka-pom.xml")
JARS = ROOT / ".tools" / "kafka"
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
JAVA = [
    *("java", "-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
    *("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{JARS}/*"),
]


def can_run_jars():
    return bool(shutil.which("java") and (shutil.which("mvn") or (JARS / "complete").exists()))


def fetch_jars():
    JARS.mkdir(parents=True, exist_ok=True)
    with (JARS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (JARS / "complete").exists():
            command = ["mvn", "-B", "-q", "-f", POM, COPY_JARS, f"-DoutputDirectory={JARS}"]
            subprocess.run(command, check=True)
            (JARS / "complete").touch()


class Kafka(Process):
    """One KRaft node, with a plain listener and one that wants TLS and a SCRAM password."""

    def __init__(self, folder):
        fetch_jars()
        self.port, secure_port, controller_port = free_port(), free_port(), free_port()
        self.servers = f"127.0.0.1:{self.port}"
        self.secure_servers = f"127.0.0.1:{secure_port}"
        self.password = secrets.token_hex(16)
        self.certificate, key = write_certificate(folder)
        (folder / "keystore.pem").write_text(key.read_text() + self.certificate.read_text())
        listeners = f"PLAINTEXT://{self.servers},SASL_SSL://{self.secure_servers}"
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller_port}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://127.0.0.1:{controller_port}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": (
                "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT"
            ),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": folder / "keystore.pem",
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
            "log.dirs": folder / "data",
            "log.cleaner.dedupe.buffer.size": 2**21,
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
        }
        file = folder / "server.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        subprocess.run(
            [
                *(*JAVA, "kafka.tools.StorageTool", "format", "-c", file, "-t", uuid4().hex[:22]),
                f"--add-scram=SCRAM-SHA-512=[name=onefold,password={self.password}]",
            ],
            check=True,
            capture_output=True,
        )
        super().__init__([*JAVA, "kafka.Kafka", file], folder / "kafka.log")

    def start(self):
        super().start()
        self.wait_until(lambda: accepts(self.port))
        return self


@pytest.fixture(scope="session")
def own_kafka(tmp_path_factory):
    """A broker that the test may kill and restart."""
    if not can_run_jars():
        pytest.skip("This test runs Kafka itself, which needs Java 17 and Maven.")
    with Kafka(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture(scope="session")
def kafka_servers(request):
    if address := os.environ.get("ONEFOLD_TEST_KAFKA"):
        yield address
    elif can_run_jars():
        yield request.getfixturevalue("own_kafka").servers
    elif shutil.which("docker") and not subprocess.run(["docker", "info"]).returncode:
        from testcontainers.kafka import KafkaContainer

        with KafkaContainer().with_kraft() as container:
            yield container.get_bootstrap_server()
    else:
        pytest.skip("Kafka needs Java 17 and Maven, or Docker, or ONEFOLD_TEST_KAFKA=host:port.")


@pytest.fixture
def kafka(kafka_servers):
    """Settings for topics of the test's own."""
    return {
        "kafka_servers": kafka_servers,
        "kafka_prefix": f"{uuid4().hex[:8]}.",
        "kafka_partitions": 2,
    }


@pytest.fixture(params=["streams", "kafka"])
def bus(request):
    """Settings for each of the two buses in turn."""
    return request.getfixturevalue("kafka") if request.param == "kafka" else {}
