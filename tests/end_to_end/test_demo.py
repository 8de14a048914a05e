"""The embedded server as a process: starting, stopping, and refusing to start."""

import json
import signal
import socket
import stat
import subprocess

import pytest
import redis

from onefold_common.messaging.valkey import running_valkey
from tests.support.journey import Customer
from tests.support.processes import ONEFOLD, Process
from tests.support.system import eventually


def refusal(tmp_path, *arguments, **variables):
    with Process([ONEFOLD, *arguments], tmp_path / "refusal.log", variables) as process:
        assert process.popen.wait(60) == 2, process.output()
    assert "Traceback" not in process.output()
    return " ".join(process.output().split())


async def test_the_demo_stops_cleanly_resumes_and_leaves_no_valkey_behind(embedded, tmp_path):
    demo = embedded("demo")
    valkey = demo.data_dir / "valkey"
    assert stat.S_IMODE(demo.data_dir.stat().st_mode) == 0o700
    async with Customer(demo.url, demo.token, patient=True) as customer:
        await customer.connect("sample_shop")
        assert demo.stop(signal.SIGINT) == 0
        assert running_valkey(valkey) is None
        assert '"error"' not in demo.output()

        demo.start()
        await customer.reaches("drafting")
        await customer.call("POST", "/api/activate")
        assert "Another onefold" in refusal(tmp_path, "demo", "--data-dir", demo.data_dir)
        assert running_valkey(valkey)
        demo.stop(signal.SIGKILL)
        await eventually(lambda: running_valkey(valkey) is None)

        demo.start()
        assert (await customer.reaches("history_loading"))["counts"]["profiles"] > 100


async def test_dead_letters_are_listed_and_replayed(embedded, tmp_path):
    def command(*words):
        line = [ONEFOLD, "dead-letters", *words, "--data-dir", server.data_dir]
        return subprocess.run(line, capture_output=True, text=True, check=True).stdout

    server = embedded()
    event = {"specversion": "1.0", "id": "1", "source": "/", "customer": "acme", "type": "[b]\x1b"}
    with redis.Redis.from_url(running_valkey(server.data_dir / "valkey")) as client:
        client.xadd("onefold.wizard-state.commands", {"__data__": json.dumps(event)})
        await eventually(lambda: client.xlen("onefold.dead-letters"))
    assert server.stop() == 0  # the command works with the server down as well

    letter = json.loads(command("list", "--json"))
    assert (letter["service"], letter["reason"]) == ("wizard-state", "unknown")
    table = command("list")
    assert letter["id"] in table
    assert "\x1b" not in table
    assert letter["id"] in command("replay", letter["id"])
    assert command("list") == "No dead letters.\n"


def test_it_does_not_run_on_without_its_valkey(embedded):
    server = embedded()
    with redis.Redis.from_url(running_valkey(server.data_dir / "valkey")) as client:
        client.shutdown()
    assert server.popen.wait(60) != 0
    assert "The embedded Valkey stopped." in server.output()


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in refusal(tmp_path, "serve", "--port", port)


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        (["serve", "analyser"], {}, "No service is called analyser"),
        (["serve"], {"ONEFOLD_JOB_SLOTS": "many"}, "ONEFOLD_JOB_SLOTS is not valid"),
        (["serve"], {"ONEFOLD_KAFKA_SERVERS": "127.0.0.1:1"}, "Set ONEFOLD_REDIS_URL"),
        (["serve", "analyzer"], {"ONEFOLD_REDIS_URL": "127.0.0.1"}, "REDIS_URL is not valid"),
        (["serve", "gateway", "--port", 0], {"ONEFOLD_REDIS_URL": "unix:///absent"}, "ONEFOLD_"),
        (["dead-letters", "list"], {}, "No onefold keeps its state"),
    ],
)
def test_bad_settings_get_one_clear_message(tmp_path, arguments, variables, words):
    assert words in refusal(tmp_path, *arguments, **variables)
