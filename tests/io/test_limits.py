"""Small files that claim, or would unpack to, far more than memory holds."""

import io
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
from PIL import Image

import modalsym as ms
from modalsym.data import limits

# The cap is set after the imports, so that it measures the reading alone.
UNDER_CAP = """
import resource, sys
import openpyxl, scipy.io, pyarrow.parquet, modalsym as ms
ms.read(sys.argv[1])
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, used + 2**29))
for path in sys.argv[2:]:
    try:
        print(ms.read(path, **({"gaps": "fill"} if "gap" in path[-8:] else {}))[0])
    except ms.ModalsymError as error:
        print(error)
"""


def npy_header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return file.getvalue() + bytes(64)


def npz(member, claimed=None):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("X.npy", member)
        archive.filelist[0].file_size = claimed or len(member)
    return file.getvalue()


def mat(rows):
    file = io.BytesIO()
    scipy.io.savemat(file, {"X": np.zeros((7, 3))})
    return file.getvalue().replace(struct.pack("=ii", 7, 3), struct.pack("=ii", rows, 3))


def png(side):
    file = io.BytesIO()
    Image.new("RGB", (1, 1)).save(file, "PNG")
    content = file.getvalue()
    chunk = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    return content[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:]


def sparse_sheet():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in range(1, 1000):
        book.active.cell(row, 16384, 1)
    book.save(file)
    return file.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space through /proc")
def test_vast_claims_are_refused_under_a_memory_cap(write):
    billion = npy_header((10**9, 3, 10))
    cases = {
        write("a.npy", billion): "header claims",
        write("empty.npy", npy_header((10**12, 0))): "header claims",
        write("a.npz", npz(billion)): "header claims",
        write("b.npz", npz(billion, claimed=10**12)): "240.0 GB",
        write("a.mat", mat(10**9)): "24.0 GB",
        write("a.png", png(10**5)): "exceeds limit",
        write("a.xlsx", sparse_sheet()): "100 times",
        write(
            "a.ts", "@equalLength true\n@seriesLength 1000000000\n@classLabel false\n@data\n1,2\n"
        ): "@seriesLength",
        write("b.ts", "@classLabel false\n@data\n" + "1," * 30000 + "1" + ":1" * 30000): "100 times",
        write("gap.csv", "id,time,v\n1,0,1\n1,1,1\n1,2,1\n1,1000000000,1\n"): "gap before row 5",
        write("long.csv", "v,class\n" + "1,a\n" * 50000 + "2," + "b" * 100000): "20.0 GB",
    }
    command = [sys.executable, "-c", UNDER_CAP, write("fine.csv", "a,b\n1,2\n"), *cases]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for line, message in zip(lines, cases.values(), strict=True):
        assert message in line


def test_each_format_checks_its_size_before_it_reads(write, tmp_path, monkeypatch):
    frame = pd.DataFrame(np.zeros((1000, 2)), columns=["a", "b"])
    frame.to_csv(tmp_path / "a.csv")
    frame.to_excel(tmp_path / "a.xlsx")
    frame.to_parquet(tmp_path / "a.parquet")
    np.savez_compressed(tmp_path / "a.npz", X=frame)
    Image.new("L", (100, 100)).save(tmp_path / "a.png")
    write("a.ts", "@classLabel false\n@data\n" + "0\n" * 1000)
    monkeypatch.setattr(limits, "MAX_BYTES", 5000)
    for path in tmp_path.iterdir():
        with pytest.raises(ms.LimitError, match=path.name):
            ms.read(path)
