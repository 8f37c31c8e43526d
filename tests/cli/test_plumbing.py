import csv
import io
import os
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest

from modalsym.cli import demo
from modalsym.cli.formats import csv_text, table_text
from modalsym.cli.inputs import READING
from modalsym.cli.main import COMMANDS
from modalsym.io.record import Options


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, run):
    status, out, _ = run(command, "--help")
    assert status == 0 and out.startswith(f"usage: modalsym {command}")


def test_every_reading_option_has_a_flag():
    assert set(READING) == {field.name for field in fields(Options)} - {"expected"}


def test_a_closed_pipe_is_quiet(fevers):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "modalsym", "check", "true", "fevers.csv"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 141 and "Broken" not in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (MemoryError, 1)])
def test_no_traceback_for_an_interruption(error, status, run, monkeypatch):
    def fail(_):
        raise error

    monkeypatch.setattr(demo, "run", fail)
    result = run("demo")
    assert result.status == status and result.err.count("\n") == 1


def test_compiling_is_announced_only_when_it_happens(run, monkeypatch):
    function = numba.njit(lambda x: x + 1)
    monkeypatch.setattr(demo, "_planted_rule", lambda: function(1))
    monkeypatch.setattr(demo, "_digits", lambda: function(1.5))
    assert [run("demo").err.count("Compiling") for _ in range(2)] == [1, 0]


def test_text_stays_text_and_numbers_stay_numbers():
    table = pd.DataFrame(
        {"=name": ["=1+1", "@a", "-x", " +y", "-1", "a\rb"], "n": [-1.5, 0, 0, 0, 0, np.nan]}
    )
    rows = list(csv.reader(io.StringIO(csv_text(table))))
    assert [row[0] for row in rows] == ["'=name", "'=1+1", "'@a", "'-x", "' +y", "-1", "a\nb"]
    assert (rows[1][1], rows[-1][1]) == ("-1.5", "")


def test_a_terminal_table_is_aligned_and_inert():
    table = pd.DataFrame({"name": ["雪", "\x1b[2J"], "n": [1, 200]})
    assert table_text(table).split("\n") == ["name       n", "雪         1", "\\x1b[2J  200"]


def test_no_input_is_overwritten(run, fevers):
    before = Path("fevers.csv").read_bytes()
    Path("link.csv").symlink_to("fevers.csv")
    Path("folder/a").mkdir(parents=True)
    Path("folder/a/one.csv").write_text("temp\n1\n")
    for data, output in [("fevers.csv", "link.csv"), ("folder", "folder/a/one.csv")]:
        assert "would overwrite" in run("check", "true", data, "-o", output).err
    assert Path("fevers.csv").read_bytes() == before and Path("folder/a/one.csv").read_text() == "temp\n1\n"


def test_input_past_a_limit_is_refused(run, fevers):
    assert "nest 128" in run("check", "!" * 100_000 + "true", "fevers.csv").err
    np.savez("large.npz", X=np.zeros((2, 1, 2048, 2048), np.uint8), y=[0, 1])
    for arguments in (["check", "<U>max(x0) > 1", "large.npz"], ["train", "large.npz", "--step", 1]):
        status, _, err = run(*arguments)
        assert status == 1 and "would fit" in err and "changes the question" in err


def test_a_long_formula_within_the_limits_is_checked(run, fevers):
    formula = "!" * 120 + "(" + " | ".join(f"max(temp) > {39 + n / 1000}" for n in range(500)) + ")"
    assert run("check", formula, "fevers.csv", "--summary", "--json").json["formulas"][0]["support"] == 20


def test_a_report_does_not_overwrite_a_file_of_ids(run):
    np.save("X.npy", np.ones((2, 3)))
    np.save("ids.npy", [1, 2])
    assert "would overwrite" in run("report", "model.json", "X.npy", "--id", "ids.npy", "-o", "ids.npy").err


def test_a_model_remembers_a_column_whose_name_starts_with_a_digit(run):
    Path("a.csv").write_text("age,5yr\n1,0\n2,0\n8,1\n9,1\n")
    assert run("train", "a.csv", "--label", "5yr", "-o", "model.json").status == 0
    assert run("predict", "model.json", "a.csv", "--json").json["scores"]["instances"] == 4


def test_a_test_label_needs_test_data(run, fevers):
    assert "--test" in run("train", "fevers.csv", "--test-label", "outcome").err
