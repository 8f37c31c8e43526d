"""What a new process imports, which is most of the time that a small job takes."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

HEAVY = {"numba", "pandas", "pyarrow", "sklearn", "scipy.stats", "matplotlib", "networkx", "openpyxl"}
REPORT = "import atexit, sys; atexit.register(lambda: print('\\n', *sys.modules)); import modalsym as ms\n"
COMMAND = "from modalsym.cli.main import main; sys.exit(main())"


@pytest.fixture
def started(tmp_path):
    """Run code in a new process, among some files. Gives its end, and the libraries that it imported."""
    np.savez(tmp_path / "a.npz", X=np.arange(40.0).reshape(10, 1, 4), y=list("ab") * 5)
    (tmp_path / "a.ts").write_text("@classLabel true a b\n@data\n1,2:a\n3,?:b\n")
    (tmp_path / "a.csv").write_text("x0,class\n1,a\n2,b\n")
    (tmp_path / "images/a").mkdir(parents=True)
    Image.new("L", (2048, 2048)).save(tmp_path / "images/a/large.png")
    with (tmp_path / "vast.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 3)}
        np.lib.format.write_array_header_1_0(file, header)
    (tmp_path / "vast.ts").write_text(
        "@equalLength true\n@seriesLength 1000000000\n@classLabel false\n@data\n1\n"
    )

    def start(code, *arguments):
        command = [sys.executable, "-c", REPORT + code, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done, set(done.stdout.splitlines()[-1].split())

    return start


def test_help_imports_only_the_standard_library(started):
    done, modules = started(COMMAND, "--help")
    assert done.returncode == 0 and "modalsym.cli.train" in modules
    assert not modules & {"numpy", "lark", *HEAVY}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "<U>max(gray) > 1", "images"], "would fit"),
        (["check", "!" * 20_000 + "true", "a.csv"], "nest 128"),
        (["check", "true", "vast.ts"], "@seriesLength"),
        (["train", "vast.npy"], "header claims"),
        (["train", "a.npz", "--test", "vast.npy"], "header claims"),
        (["select", "vast.npy"], "header claims"),
        (["predict", "absent.json", "a.csv"], "Cannot read absent.json"),
        (["rules", "a.ts", "--summarize"], "training data"),
        (["report", "a.ts", "a.csv", "-o", "a.csv"], "would overwrite"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_refusal_comes_before_the_heavy_imports(arguments, message, started):
    done, modules = started(COMMAND, *arguments)
    assert done.returncode == 1 and message in done.stderr and not modules & HEAVY


@pytest.mark.parametrize(
    ("formula", "file", "needed"),
    [
        ("<U>max(x0) > 1", "a.npz", {"numba"}),
        ("max(x0) > 1", "a.ts", {"numba"}),
        ("x0 > 1", "a.csv", {"numba", "pandas", "pyarrow"}),
    ],
)
def test_check_imports_what_its_file_needs(formula, file, needed, started):
    done, modules = started(COMMAND, "check", formula, file)
    assert done.returncode == 0 and "confidence" in done.stderr and modules & HEAVY == needed


@pytest.mark.parametrize(
    ("code", "needed"),
    [
        ("ms.parse('<U>p'), ms.read('a.npz'), ms.segments([1, 2], 1), ms.patches([[[1]]], [[1]], 1)", set()),
        ("ms.check('<U>max(x0) > 1', [[[1.0, 2.0]]])", {"numba"}),
    ],
)
def test_the_library_imports_what_a_call_needs(code, needed, started):
    done, modules = started(code)
    assert done.returncode == 0 and modules & HEAVY == needed
