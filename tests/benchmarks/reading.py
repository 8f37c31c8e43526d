"""How fast `.ts` files are read, beside aeon's loader. The target is twice its speed.

python -m tests.benchmarks.reading [PYTHON_WITH_AEON]
"""

import subprocess
import sys

from tests.shared import DATA

NAMES = [
    "NATOPS_TRAIN",
    "ArticularyWordRecognition_TEST",
    "Handwriting_TEST",
    "JapaneseVowels_TEST",
    "GunPoint_TRAIN",
]
# Each reader runs in a process of its own, since aeon may live in another environment.
TIMER = """
import statistics, sys, time, timeit
{}
for path in sys.argv[1:]:
    times = timeit.repeat(lambda: read(path), timer=time.process_time, number=1, repeat=10)
    print(statistics.median(times[1:]))
"""


def seconds(python, statement, paths):
    done = subprocess.run([python, "-c", TIMER.format(statement), *paths], capture_output=True, text=True)
    if done.returncode:
        print(f"Skipped `{statement}`: {done.stderr.splitlines()[-1]}")
        return [float("nan")] * len(paths)
    return [float(line) for line in done.stdout.split()]


def main():
    paths = [path for name in NAMES if (path := DATA / "series" / f"{name}.ts").exists()]
    if not paths:
        sys.exit(f"The archive files are not in {DATA}. Set MODALSYM_DATA.")
    ours = seconds(sys.executable, "from modalsym import read", paths)
    peer = sys.argv[1] if sys.argv[1:] else sys.executable
    aeon = seconds(peer, "from aeon.datasets import load_from_ts_file as read", paths)
    print(f"{'file':32}{'MB':>6}{'modalsym ms':>13}{'aeon ms':>10}{'speed-up':>10}")
    for path, own, other in zip(paths, ours, aeon, strict=True):
        size = path.stat().st_size / 1e6
        print(f"{path.stem:32}{size:6.2f}{1e3 * own:13.2f}{1e3 * other:10.2f}{other / own:9.1f}x")


if __name__ == "__main__":
    main()
