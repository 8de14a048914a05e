"""A Pub/Sub server: cloudbox, which needs Python 3.14 and so has an environment of its own."""

import fcntl
import shutil
import subprocess
import sys

import pytest

from tests.support.processes import ROOT, Process, accepts, free_port

HOME = ROOT / ".tools" / "pubsub"
PYTHON = HOME / "bin" / "python"
# cloudbox's own command would listen on every interface.
SERVE = """
import asyncio, sys
from cloudbox.services.pubsub.grpc_server import create_server

async def serve():
    server = await create_server("127.0.0.1", int(sys.argv[1]))
    await server.start()
    await server.wait_for_termination()

asyncio.run(serve())
"""


def install():
    HOME.parent.mkdir(exist_ok=True)
    with HOME.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (HOME / "complete").exists():
            return
        shutil.rmtree(HOME, ignore_errors=True)
        uv = [sys.executable, "-m", "uv", "--quiet"]
        if python := shutil.which("python3.14"):
            create = [*uv, "venv", "--python", python, HOME]
        elif shutil.which("micromamba"):
            create = ["micromamba", "create", "-qy", "-p", HOME, "-c", "conda-forge", "python=3.14"]
        else:
            pytest.skip("The Pub/Sub server needs python3.14 or micromamba on PATH.")
        subprocess.run(create, check=True)
        subprocess.run([*uv, "pip", "install", "--python", PYTHON, "cloudbox==0.2.3"], check=True)
        (HOME / "complete").touch()


class PubSub(Process):
    """Keeps everything in memory."""

    topic = "projects/acme/topics/onefold"
    subscription = "projects/acme/subscriptions/exporter"

    def __init__(self, folder):
        self.port = free_port()
        super().__init__([PYTHON, "-P", "-c", SERVE, self.port], folder / "pubsub.log")

    def start(self):
        super().start().wait_until(lambda: accepts(self.port))
        return self

    def create_topic(self):
        from google.pubsub_v1 import PublisherClient, SubscriberClient

        with PublisherClient() as publisher, SubscriberClient() as subscriber:
            publisher.create_topic(name=self.topic)
            subscriber.create_subscription(
                {"name": self.subscription, "topic": self.topic, "enable_message_ordering": True}
            )

    def pull(self):
        from google.pubsub_v1 import SubscriberClient

        with SubscriberClient() as subscriber:
            pulled = subscriber.pull(subscription=self.subscription, max_messages=100)
            received = pulled.received_messages
            if ids := [each.ack_id for each in received]:
                subscriber.acknowledge(subscription=self.subscription, ack_ids=ids)
        return [each.message for each in received]


@pytest.fixture
def pubsub(tmp_path, monkeypatch):
    """A server that is not started yet, and the only one that Google's clients can reach."""
    install()
    server = PubSub(tmp_path)
    monkeypatch.setenv("PUBSUB_EMULATOR_HOST", f"127.0.0.1:{server.port}")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setattr("google.auth.default", lambda **_: pytest.fail("Looked for credentials"))
    return server
