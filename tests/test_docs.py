"""The examples in the manual run, and the manual's links and the public names' docstrings are whole."""

import inspect
import re
import shlex
from pathlib import Path

import matplotlib
import pytest

import modalsym as ms
from modalsym.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    # A `console` block holds commands on the files that the page's own examples have written.
    for language, block in re.findall(r"^```(python|console)\n(.*?)^```", text, re.S | re.M):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        for command in re.findall(r"^\$ modalsym (.*)", block, re.M):
            assert main(shlex.split(command)) == 0, command
    for target in re.findall(r"\]\(([\w./-]+\.(?:md|png|py|lark))(?:#[\w-]*)?\)", text):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("name", ms.__all__)
def test_every_public_name_has_an_example(name):
    assert ">>>" in inspect.getdoc(getattr(ms, name))
