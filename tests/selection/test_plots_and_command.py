import io
import json

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression

import modalsym as ms
from modalsym.cli.main import main
from modalsym.selection.methods import METHODS
from modalsym.views.selection_plots import plot_groups, plot_scores, plot_validation

NAMES = ["Cz/alpha", r"$\oops{$/<b>", "=1+1/beta"]
Y = np.arange(40) % 2
VALUES = np.random.default_rng(0).normal(size=(40, 3, 8))
VALUES[Y == 1, 1, 4:] += 3


def fitted(**options):
    options = {"unsupervised": ("variance", 12), "supervised": ("fisher", 3)} | options
    return ms.FeatureSelector(2, **options).fit(ms.Dataset(VALUES, NAMES), Y)


def test_plots_show_the_selectors_own_figures():
    selector = fitted()
    dropped, kept, cut = plot_scores(selector).lines
    ranked = selector.scores_["supervised"].dropna().sort_values(ascending=False)
    assert [*kept.get_ydata(), *dropped.get_ydata()] == ranked.tolist() and cut.get_xdata()[0] == 3.5
    assert [bar.get_width() for bar in plot_groups(selector, "window").patches] == [3, 0]
    assert sorted(plot_validation(selector).collections[0].get_offsets()[:, 0]) == sorted(
        selector.validation_["adjusted"]
    )


def test_names_stay_text():
    picture = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ms.plot_selection(fitted(parts=("site", "band"))).savefig(picture, format="svg")
    assert r"$\oops{$/&lt;b&gt;" in picture.getvalue() and "<b>" not in picture.getvalue()


def test_stages_without_scores_are_not_plotted():
    figure = ms.plot_selection(
        fitted(unsupervised=None, supervised=(RFE(LogisticRegression()), 2), validation=None)
    )
    assert [ax.get_title() for ax in figure.axes if ax.get_title()] == [
        "by variable",
        "by window",
        "by feature",
    ]


@pytest.fixture
def select(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("modalsym.cli.main.COMMANDS", ("select",))
    rows = pd.DataFrame(VALUES.transpose(0, 2, 1).reshape(-1, 3), columns=NAMES)
    trials = np.arange(40).repeat(8)
    rows.assign(id=trials, time=np.tile(np.arange(8), 40), label=Y[trials]).to_csv("trials.csv", index=False)

    def run(arguments):
        return main(["select", "trials.csv", *arguments.split()]), *capsys.readouterr()

    return run


STAGES = "--windows 2 --unsupervised variance:12 --supervised fisher:3"


def test_the_command_gives_the_librarys_result(select):
    status, out, err = select(f"{STAGES} --json")
    expected = fitted().scores_.query("selected").sort_values("supervised", ascending=False)
    found = pd.DataFrame(json.loads(out)["columns"])
    assert status == 0 and "fisher kept 3 of 12" in err and found["passed"].all()
    assert (
        found[["variable", "window", "feature"]].to_numpy().tolist()
        == expected.iloc[:, :3].to_numpy().tolist()
    )
    np.testing.assert_allclose(found["supervised"], expected["supervised"])
    assert select(f"{STAGES} --parts site,band --by band")[1].split("\n")[1].split()[:2] == ["<b>", "3"]


def test_the_command_writes_scores_plots_and_the_table(select, tmp_path):
    assert select(f"{STAGES} --all -o scores.csv --plot plots.png --table table.csv")[0] == 0
    scores, table = pd.read_csv("scores.csv"), pd.read_csv("table.csv")
    assert len(scores) == 18 and "'=1+1/beta" in set(scores["variable"])
    np.testing.assert_allclose(table.iloc[:, -3:], fitted().transform(VALUES))
    assert table["label"].tolist() == Y.tolist() and (tmp_path / "plots.png").read_bytes().startswith(
        b"\x89PNG"
    )


def rows_of(result, name):
    assert result[0] == 0, result[2]
    return pd.DataFrame(json.loads(result[1])[name])


@pytest.mark.parametrize("name", METHODS)
def test_the_command_reaches_every_stage(select, name):
    assert select(f"--windows 2 --supervised {name}:2 --validation none --table table.csv")[0] == 0
    expected = ms.FeatureSelector(2, supervised=(name, 2), validation=None).fit_transform(VALUES, Y)
    np.testing.assert_allclose(pd.read_csv("table.csv").iloc[:, 3:], expected, atol=1e-9)


def test_a_projection_lists_its_components(select):
    found = rows_of(select("--windows 2 --unsupervised pca:3 --supervised none --json"), "components")
    selector = ms.FeatureSelector(2, unsupervised=("pca", 3), supervised=None).fit(ms.Dataset(VALUES, NAMES))
    pca = selector.projection_.estimator
    np.testing.assert_allclose(found["share"], pca.explained_variance_ratio_)
    assert found["heaviest"][0] == selector.columns_.names()[np.abs(pca.components_[0]).argmax()]


def test_mefs_lists_its_tests(select):
    found = rows_of(select("--method mefs --features max,min --start 2:4 --json"), "tests")
    mefs = ms.MEFS(("max", "min"), start=np.s_[2:4]).fit(ms.Dataset(VALUES, NAMES), Y)
    assert len(found) and set(found["test"]) == set(map(str, mefs.tests_))


def test_fsmsid_lists_its_intervals(select):
    found = rows_of(
        select("--method fsmsid --windows 2 --set similarity=euclidean --all --json"), "intervals"
    )
    fsmsid = ms.FSMSID(similarity="euclidean", windows=2).fit(ms.Dataset(VALUES, NAMES), Y)
    assert found.query("selected").set_index("interval")["accuracy"].to_dict() == fsmsid.path_
    np.testing.assert_allclose(np.sort(found["weight"]), np.sort(fsmsid.weights_))


def test_functional_pca_lists_its_components_and_writes_the_scores(select):
    found = rows_of(select("--method fpca --components 1,0,2 --table table.csv --json"), "components")
    assert found["derivative"].tolist() == [0, 2, 2] * 3 and found["variable"][::3].tolist() == list(NAMES)
    expected = ms.FunctionalPCA((1, 0, 2)).fit_transform(VALUES)
    np.testing.assert_allclose(pd.read_csv("table.csv").iloc[:, 3:], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--method mefs --supervised fisher", "--supervised is for --method protocol"),
        ("--keep 3", "--keep is for --method fsmsid"),
        ("--method mefs --set penality=2", "Did you mean 'penalty'"),
        ("--method fsmsid --task regression", "needs classes"),
        ("--method fpca --components many", "number of components"),
        ("--supervised fischer:3", "Did you mean 'fisher'"),
        ("--by windows", "Did you mean 'window'"),
        ("--overlap 5%", "--windows"),
        ("--window 20:30", "holds no point"),
        ("--table trials.csv", "overwrite"),
        ("--plot plots.doc", ".png"),
        ("-o same.csv --table same.csv", "of their own"),
    ],
)
def test_mistakes_on_the_command_line(select, arguments, message):
    status, out, err = select(arguments)
    assert (status, out) == (1, "") and message in err
