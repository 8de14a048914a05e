import subprocess
import sys

import pytest

from tests.support.processes import ROOT


@pytest.mark.parametrize(
    "body", ["def test(): pytest.skip()", "pytest.skip(allow_module_level=True)"]
)
def test_ci_fails_on_a_skipped_test(tmp_path, body):
    (tmp_path / "test_skipped.py").write_text(f"import pytest\n{body}\n")
    plugins = ["--disable-plugin-autoload", "-p", "tests.support.no_skips"]
    command = [sys.executable, "-m", "pytest", *plugins, "--no-skips", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode != 0
    assert "Nothing may be skipped" in result.stdout
