"""The cache of compiled code, on a copy of `runtime/` with two small kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from modalsym.runtime import jit

HELPER = "from modalsym.runtime.jit import inner\n@inner\ndef helper():\n    return {}\n"
CALLER = """
from modalsym.runtime.jit import kernel
from modalsym.runtime.helper import helper
@kernel
def caller():
    return helper()
print(caller(), sum(caller.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "modalsym" / "runtime"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    shutil.copy(Path(jit.__file__), folder)
    (folder / "helper.py").write_text(HELPER.format(1))
    (folder / "caller.py").write_text(CALLER)
    return folder


def result_and_cache_hits(package, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-m", "modalsym.runtime.caller"]
    return subprocess.check_output(
        command, cwd=package.parents[1], env=environment | variables, text=True
    ).split()


def test_a_change_in_another_file_drops_the_cached_code(package):
    assert result_and_cache_hits(package) == ["1", "0"]
    assert result_and_cache_hits(package) == ["1", "1"]
    (package / "helper.py").write_text(HELPER.format(2))
    assert result_and_cache_hits(package) == ["2", "0"]


def test_it_runs_where_no_cache_can_be_written(package):
    blocked = package / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    assert result_and_cache_hits(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["1", "0"]
