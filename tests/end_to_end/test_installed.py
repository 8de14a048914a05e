"""The product as users get it: installed outside the checkout, with none of the test tools."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import duckdb
import httpx
import pytest

from tests.support.processes import ROOT, Embedded

UV = shutil.which("uv", path=f"{ROOT}/.tools/uv/bin{os.pathsep}{os.environ['PATH']}")

pytestmark = pytest.mark.skipif(not UV, reason="This test needs uv, which `make test` installs.")


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--wheel", "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module", params=["wheel", "git"])
def onefold(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    package = (
        request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{ROOT.as_uri()}"
    )
    run(UV, "venv", "--python", sys.executable, cwd=folder)
    python, pins = folder / ".venv" / "bin" / "python", ROOT / "constraints.txt"
    run(UV, "pip", "install", "--python", python, "--constraints", pins, package, cwd=folder)
    return python.with_name("onefold")


def test_the_wheel_holds_every_file_of_every_package(wheel):
    packages = [path.parent for path in ROOT.glob("[ls]*/*/onefold*/__init__.py")]
    files = {
        str(path.relative_to(package.parent))
        for package in packages
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert len(packages) == 8
    assert files - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_it_reconciles_the_jaffle_shop_with_no_configuration(onefold, tmp_path):
    if not (datasets := os.environ.get("ONEFOLD_TEST_DATASETS")):
        pytest.skip("Set ONEFOLD_TEST_DATASETS to the folder of public datasets.")
    tables = Path(datasets, "jaffle_shop_classic", "tables").resolve()
    run(onefold, "reconcile", tables, "--out", "x.duckdb", cwd=tmp_path)
    with duckdb.connect(tmp_path / "x.duckdb", read_only=True) as target:
        assert target.sql("SELECT count(*) FROM bpp_users").fetchall() == [(100,)]
        orders = "SELECT count(bpp_user_id), count(DISTINCT bpp_user_id) FROM raw_orders_bpp"
        assert target.sql(orders).fetchall() == [(99, 62)]


@pytest.mark.parametrize("onefold", ["wheel"], indirect=True)
def test_it_serves_the_demo(onefold, tmp_path):
    demo = Embedded(tmp_path, "demo")
    demo.command[0] = str(onefold)
    with demo, httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
        page = browser.get(demo.sign_in_link)
        assert (page.status_code, page.url.path) == (200, "/connect")
