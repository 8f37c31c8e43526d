"""How long a new process takes over a small job, or to refuse one. Nearly all of it is imports.

python -m tests.benchmarks.startup [--repeats N] [WORD ...]     # only the cases with one of these words
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from tests.benchmarks.sweep import FORMULA, SIZES, walks, write_files

SMALL = FORMULA.format(step=4)
#: The arguments of Python, and the exit status to expect.
CASES = {
    "import numpy": (["-c", "import numpy"], 0),
    "import numba": (["-c", "import numba"], 0),
    "import sklearn": (["-c", "import sklearn.base"], 0),
    "ms.parse": (["-c", "import modalsym as ms; ms.parse('<U>p')"], 0),
    "ms.read .npz": (["-c", "import modalsym as ms; ms.read('data.npz')"], 0),
    "ms.read .ts": (["-c", "import modalsym as ms; ms.read('data.ts')"], 0),
    "ms.read .csv": (["-c", "import modalsym as ms; ms.read('data.csv')"], 0),
    "ms.check": (["-c", f"import modalsym as ms; ms.check('{SMALL}', ms.read('data.npz')[0])"], 0),
} | {
    name: (["-m", "modalsym", *arguments], int(name.startswith("refuse")))
    for name, arguments in {
        "--help": ["--help"],
        "refuse a large image": ["check", "<U>max(gray) > 1", "large.png"],
        "refuse a deep formula": ["check", "!" * 100_000 + "true", "data.npz"],
        "refuse a vast .npy": ["train", "vast.npy"],
        "refuse a vast .ts": ["check", "true", "vast.ts"],
        "refuse a missing model": ["predict", "absent.json", "data.csv"],
        "check .npz": ["check", SMALL, "data.npz"],
        "check .ts": ["check", SMALL, "data.ts"],
        "check .csv": ["check", SMALL, "data.csv"],
        "train": ["train", "data.ts", "-o", "tree.json"],
        "train a forest": ["train", "data.csv", "--model", "forest", "-o", "forest.json"],
        "predict": ["predict", "forest.json", "data.csv", "-o", "labels.csv"],
        "rules": ["rules", "forest.json"],
        "select": ["select", "data.npz"],
        "report": ["report", "tree.json", "data.ts", "-o", "page.html"],
        "demo": ["demo"],
    }.items()
}


def prepare(folder):
    write_files(*walks(*SIZES["small"]), folder)
    Image.new("L", (2048, 2048)).save(folder / "large.png")
    with (folder / "vast.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**9, 3)}
        )
    (folder / "vast.ts").write_text(
        "@equalLength true\n@seriesLength 1000000000\n@classLabel false\n@data\n1,2\n"
    )
    for name in ("train", "train a forest"):
        cost(name, folder)


def cost(name, folder):
    """The seconds of processor and of clock that a case takes."""
    arguments, expected = CASES[name]
    start, before = time.perf_counter(), os.times()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    clock, after = time.perf_counter() - start, os.times()
    if done.returncode != expected or "Traceback" in done.stderr:
        raise SystemExit(f"{name} ended with status {done.returncode}: {done.stderr}")
    return sum(after[2:4]) - sum(before[2:4]), clock


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    os.environ.update(NUMBA_NUM_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        print("case: the least seconds of processor, and of clock")
        for name in CASES:
            if any(word in name for word in args.words):
                processor, clock = np.min([cost(name, folder) for _ in range(args.repeats)], axis=0)
                print(f"{name:26} {processor:5.2f} {clock:5.2f}", flush=True)
