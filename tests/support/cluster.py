"""The compose file's system as processes: its own commands and settings, on local addresses."""

import re
import secrets
from contextlib import ExitStack

import httpx
import yaml

from onefold_common.messaging.valkey import server_command
from tests.support.processes import ONEFOLD, ROOT, Process, accepts, free_port
from tests.support.tokens import Issuer

COMPOSE_FILE = ROOT / "docker-compose.yml"


def compose_services(variables):
    text = re.sub(r"\$\{(\w+):\?[^}]*\}", lambda use: variables[use[1]], COMPOSE_FILE.read_text())
    return yaml.safe_load(text)["services"]


def operations(process, path):
    """A service's reply on its operations port, or None if it is not listening."""
    port = int(process.environment["ONEFOLD_OPERATIONS_PORT"])
    if accepts(port):
        return httpx.get(
            f"http://127.0.0.1:{port}{path}", trust_env=False, verify=False, timeout=30
        )
    return None


def is_ready(process):
    reply = operations(process, "/readyz")
    return reply is not None and reply.is_success


class Cluster(ExitStack):
    """Runs Redis. `start` adds services, and `settings` stands for the operator's .env file."""

    def __init__(self, folder, **settings):
        super().__init__()
        self.folder = folder
        self.sources = folder / "data" / "sources"
        self.issuer = Issuer(folder)
        self.settings = self.issuer.settings | settings
        self.services = {}  # name -> its processes
        password = secrets.token_hex(16)
        self.compose = compose_services(
            {"REDIS_PASSWORD": password, "ONEFOLD_SECRET_KEY": secrets.token_hex(32)}
        )
        self.redis_port, self.gateway_port = free_port(), free_port()
        self.redis_url = f"redis://:{password}@127.0.0.1:{self.redis_port}"
        self.url = f"http://127.0.0.1:{self.gateway_port}"
        self.redis = Process(
            [
                server_command(folder)[0],
                *self.compose["redis"]["command"][1:],
                *("--bind", "127.0.0.1", "--port", self.redis_port, "--dir", folder),
            ],
            folder / "redis.log",
        )

    def __enter__(self):
        self.enter_context(self.redis).wait_until(lambda: accepts(self.redis_port))
        return self

    def start(self, *names, launcher=(ONEFOLD,)):
        """The named services, or all of them. A name given twice has two replicas."""
        started = []
        for name in names or [name for name, service in self.compose.items() if "build" in service]:
            replicas = self.services.setdefault(name, [])
            process = Process(
                [*launcher, *self.compose[name]["command"][1:]],
                self.folder / f"{name}-{len(replicas)}.log",
                self._environment(name),
            )
            replicas.append(self.enter_context(process))
            started.append(process)
        for process in started:
            process.wait_until(lambda process=process: '"ready"' in process.output())
        return started

    def processes(self):
        return [process for replicas in self.services.values() for process in replicas]

    def logs(self):
        return "".join(process.log.read_text() for process in self.processes())

    def _environment(self, name):
        stated = self.compose[name]["environment"]
        return {
            **stated,
            "ONEFOLD_REDIS_URL": stated["ONEFOLD_REDIS_URL"].replace(
                "redis:6379", f"127.0.0.1:{self.redis_port}"
            ),
            "ONEFOLD_DATA_DIR": f"{self.folder}{stated['ONEFOLD_DATA_DIR']}",
            "ONEFOLD_LOCAL_ROOT": f"{self.folder}{stated['ONEFOLD_LOCAL_ROOT']}",
            "ONEFOLD_HOST": "127.0.0.1",
            "ONEFOLD_PORT": self.gateway_port,
            "ONEFOLD_OPERATIONS_PORT": free_port(),
            "ONEFOLD_KAFKA_SERVERS": "",
        } | {f"ONEFOLD_{setting.upper()}": value for setting, value in self.settings.items()}
