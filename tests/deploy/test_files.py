"""The deployment files, as their own tools read them. Nothing is started."""

import json
import os
import re
import shutil
import subprocess

import kubernetes_validate
import pytest
import yaml

from onefold.serving import EVERYTHING
from onefold_common.settings import Settings
from tests.support.cluster import COMPOSE_FILE
from tests.support.processes import ROOT

SECRETS = {"REDIS_PASSWORD": "from-the-operator", "ONEFOLD_SECRET_KEY": "from-the-operator"}
SETTINGS = {f"ONEFOLD_{name.upper()}" for name in Settings.model_fields}


def run(tool, *arguments, **variables):
    if not shutil.which(tool):
        pytest.skip(f"This test needs {tool} on the PATH.")
    environment = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run([tool, *arguments], env=environment, capture_output=True, text=True)


def compose(**variables):
    options = ["--file", COMPOSE_FILE, "--env-file", ROOT / "deploy" / "env.example"]
    return run("docker-compose", *options, "config", "--format", "json", **variables)


def test_compose_describes_the_whole_system_and_publishes_only_the_gateway():
    result = compose(**SECRETS)
    assert result.returncode == 0, result.stderr
    services = json.loads(result.stdout)["services"]
    assert services.keys() == {"kafka", "redis", *EVERYTHING}
    published = [(name, p["host_ip"]) for name, s in services.items() for p in s.get("ports", ())]
    assert published == [("gateway", "127.0.0.1")]
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert service["volumes"]
        assert "container_name" not in service  # which would forbid --scale
        assert {n for n in service["environment"] if n.startswith("ONEFOLD_")} <= SETTINGS


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_secret_of_its_own(missing):
    result = compose(**SECRETS | {missing: ""})
    assert result.returncode != 0
    assert missing in result.stderr


def test_the_kubernetes_manifests_are_valid_and_complete():
    result = run("kubectl", "kustomize", ROOT / "deploy" / "kubernetes")
    assert result.returncode == 0, result.stderr
    resources = {}
    for resource in yaml.safe_load_all(result.stdout):
        kubernetes_validate.validate(resource, "1.37", strict=True)
        resources.setdefault(resource["kind"], []).append(resource)

    served = {}
    for deployment in resources["Deployment"]:
        pod = deployment["spec"]["template"]["spec"]
        [container] = pod["containers"]
        assert pod["securityContext"]["runAsNonRoot"]
        assert container["command"] == ["onefold", "serve"]
        assert container["readinessProbe"]["httpGet"]["path"] == "/readyz"
        assert container["resources"]["limits"].keys() == {"cpu", "memory"}
        served[deployment["metadata"]["name"]] = container["args"]
    assert sorted(served.values()) == sorted([name] for name in EVERYTHING)
    [scaler], [settings] = resources["HorizontalPodAutoscaler"], resources["ConfigMap"]
    assert served[scaler["spec"]["scaleTargetRef"]["name"]] == ["analyzer"]
    assert settings["data"].keys() <= SETTINGS


def test_the_manual_explains_every_setting():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert {
        name
        for name in SETTINGS
        if not re.search(rf"`(ONEFOLD_)?{name.removeprefix('ONEFOLD_')}\b", manual)
    } == set()
