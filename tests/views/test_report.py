import base64
import json
import os
import re
import shutil
import subprocess
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import modalsym as ms
from modalsym.cli.main import main
from tests.views.models import LABELS, VARIABLES, awkward, bushy, fitted

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
#: Loads the page in a frame, and writes down what the browser made of it.
PROBE = """<!DOCTYPE html><iframe src="page.html" width="700" height="800"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title,
    headings: all("h2").map((own) => own.innerText),
    classes: all("#confusion tbody th").map((own) => own.innerText),
    counts: all("#confusion tbody td").map((own) => Number(own.innerText)),
    formulas: all("article code").map((own) => own.innerText),
    pictures: all("img").map((own) => own.naturalWidth),
    intruders: all("b, script").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    styled: frames[0].getComputedStyle(all("article")[0]).borderTopStyle,
  });
};</script>"""


def sections(page):
    return re.findall(r'<section id="(\w+)"', page)


def pictured_text(page):
    images = re.findall(r'base64,([^"]+)', page)
    return " ".join(
        text for own in images for text in ElementTree.fromstring(base64.b64decode(own)).itertext()
    )


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_in_a_browser(tmp_path):
    (X, y), tree = awkward(), fitted("tree")
    (tmp_path / "page.html").write_text(ms.export_html(tree, X, y, title="</title><b>x</b>"), "utf-8")
    (tmp_path / "probe.html").write_text(PROBE)
    flags = [
        "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
        "--disable-component-update", "--disable-sync", "--allow-file-access-from-files", "--dump-dom",
        f"--user-data-dir={tmp_path / 'profile'}",
    ]  # fmt: skip
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # without which it refuses to start as root
    command = [CHROMIUM, *flags, (tmp_path / "probe.html").as_uri()]
    dumped = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    seen = json.loads(unescape(re.search("<pre>(.+?)</pre>", dumped)[1]))
    pictures = seen.pop("pictures")
    assert len(pictures) == 2 + len(tree.rules_) and min(pictures) > 200
    assert seen == {
        "title": "</title><b>x</b>",
        "headings": ["Scores", "Confusion matrix", "Tree", "Rules", "Importances"],
        "classes": sorted(LABELS),
        "counts": [15, 0, 0, 0, 15, 0, 0, 0, 15],
        "formulas": [str(rule.formula) for rule in tree.rules_],
        "intruders": 0,
        "overflow": 0,
        "styled": "solid",
    }


def test_the_page_needs_no_other_file_and_its_pictures_keep_names_as_text():
    page = ms.export_html(fitted("forest"), *awkward(), max_rules=2)
    assert sections(page) == ["scores", "confusion", "rules", "importances"]
    assert page.count("<article") == 2
    assert set(re.findall(r'(?:src|href)="(data:|#|.)', page)) == {"data:", "#"}
    assert all(name in pictured_text(page) for name in VARIABLES)


def test_the_figures_are_those_of_the_data_given():
    X, y = awkward()
    page = ms.export_html(fitted("list"), X[[0, 3]], y[[0, 1]])
    assert "support 2, confidence 0.50" in page and page.count("It decides no instance") == 2


def test_a_regressor_and_a_model_without_data():
    page = ms.export_html(fitted("regressor"), awkward()[0], np.arange(45) % 3 * 1.5, max_rules=1)
    assert sections(page) == ["scores", "tree", "rules", "importances"] and "rmse" in page
    assert "5 of the 20 are shown" in ms.export_html(bushy(20), max_rules=5)


def test_many_classes_give_the_commonest_mistakes():
    X, y = np.arange(70.0)[:, None], np.arange(70)
    page = ms.export_html(ms.ModalTreeClassifier(max_depth=1).fit(X, y), X, y, max_rules=1)
    assert "Of 70 classes" in page and page.count("<tr") == 2 + 21


def test_the_command_on_a_model_and_on_a_selector(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = awkward(())
    pd.DataFrame(np.asarray(X), columns=VARIABLES).assign(label=y).to_csv("data.csv", index=False)
    ms.save(fitted("tree", ()), "tree.json")
    ms.save(ms.FeatureSelector().fit(X, y), "selector.json")
    assert main(["report", "tree.json", "data.csv", "-o", "page.html"]) == 0
    assert sections((tmp_path / "page.html").read_text("utf-8"))[:2] == ["scores", "confusion"]
    assert main(["report", "selector.json", "data.csv", "-o", "page.html"]) == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert sections(page) == ["selection"] and "by variable" in pictured_text(page)
    assert main(["report", "tree.json", "data.csv", "-o", "tree.json"]) == 1
    assert "would overwrite" in capsys.readouterr().err
