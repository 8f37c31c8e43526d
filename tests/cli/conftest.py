import json
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from modalsym.cli.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Call the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capsys.readouterr()
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return call


@pytest.fixture
def fevers(run):
    """`fevers.csv`: 40 stays of 8 readings. The odd ones have one reading of 40 degrees, and are ill."""
    stay, time = np.divmod(np.arange(320), 8)
    random = np.random.default_rng(0)
    temp = np.where((stay % 2 == 1) & (time == stay // 2 % 8), 40, random.uniform(36, 37, 320).round(1))
    table = pd.DataFrame({"id": [f"s{own:02}" for own in stay], "time": time, "temp": temp})
    table = table.assign(pulse=random.integers(60, 90, 320), outcome=np.where(stay % 2, "ill", "well"))
    table.to_csv("fevers.csv", index=False)
    return table
