"""Servers as real processes, which a test can signal, kill and start again."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ONEFOLD = str(Path(sys.executable).with_name("onefold"))
PATIENCE_SECONDS = 120

_given_ports = set()


def free_port():
    """One below the range that the system hands out, so it stays free across a restart."""
    while True:
        port = 10_000 + int.from_bytes(os.urandom(2)) % 20_000
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _given_ports:
                _given_ports.add(port)
                return port


def accepts(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class Process:
    """Its output, over all its lives, goes to the file `log`."""

    def __init__(self, command, log, environment=None):
        self.command = [str(word) for word in command]
        self.log = log
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("ONEFOLD_")}
        self.environment = inherited | {k: str(v) for k, v in (environment or {}).items()}
        self.popen = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    def start(self):
        with self.log.open("ab") as log:
            self._earlier_output = log.tell()
            self.popen = subprocess.Popen(
                self.command,
                env=self.environment,
                cwd=self.log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def stop(self, number=signal.SIGTERM):
        """Its exit code."""
        self.popen.send_signal(number)
        return self.popen.wait(PATIENCE_SECONDS)

    def output(self):
        """What it has written since it last started."""
        return self.log.read_bytes()[self._earlier_output :].decode(errors="replace")

    def wait_until(self, probe):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := probe()):
            assert self.popen.poll() is None, f"It exited:\n{self.output()[-3000:]}"
            assert time.monotonic() < deadline, f"Waited in vain:\n{self.output()[-3000:]}"
            time.sleep(0.02)
        return result


class Embedded(Process):
    """`onefold serve` or `onefold demo`, on a port and a data folder that restarts keep."""

    def __init__(self, folder, command="serve", **settings):
        port, settings = free_port(), {"log_level": "info"} | settings
        self.data_dir = folder / "data"
        self.url = f"http://127.0.0.1:{port}"
        super().__init__(
            [ONEFOLD, command, "--port", port, "--data-dir", self.data_dir],
            folder / f"onefold-{port}.log",
            {f"ONEFOLD_{name.upper()}": value for name, value in settings.items()},
        )

    def start(self):
        super().start()
        link = self.wait_until(lambda: re.search(rf"{self.url}\S+(?=\n)", self.output()))
        self.sign_in_link = link[0]
        self.token = self.sign_in_link.rpartition("=")[2]
        return self


@pytest.fixture
def embedded(tmp_path):
    """`embedded("demo", **settings)` starts that command, and returns once it is ready."""
    with ExitStack() as stack:
        yield lambda *command, **settings: stack.enter_context(
            Embedded(tmp_path, *command, **settings)
        )
