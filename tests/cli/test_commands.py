import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modalsym as ms


def test_the_demo_recovers_the_planted_rule(run):
    status, out, _ = run("demo")
    learned = ms.parse(out.split("learned rule")[1].split("\n")[0])
    X, y = ms.datasets.patches(100, seed=5)
    assert status == 0 and (ms.check(learned, X) == y).mean() > 0.95 and "digits" in out


def test_from_a_csv_to_predictions(run, fevers):
    status, out, _ = run("train", "fevers.csv", "--cv", 4, "-o", "m.json")
    assert status == 0 and "temp" in out and "Confusion matrix (cross-validation)" in out
    fevers[["pulse", "time", "id", "temp"]].to_csv("new.csv", index=False)
    assert run("predict", "m.json", "new.csv", "--proba", "-o", "p.csv").out == ""
    found = pd.read_csv("p.csv")
    assert found.prediction.tolist() == ["well", "ill"] * 20 and found.id[3] == "s03"
    assert found["p(ill)"].tolist() == [0, 1] * 20
    rules = run("rules", "m.json", "--json").json["rules"]
    assert [rules[index]["prediction"] for index in found.rule] == found.prediction.tolist()


def test_scores_and_rules_on_other_labels(run, fevers):
    fevers.loc[fevers.id.isin(["s01", "s03"]), "outcome"] = "well"
    fevers.to_csv("test.csv", index=False)
    test = run("train", "fevers.csv", "--test", "test.csv", "-o", "m.json", "--json").json["scores"]["test"]
    assert test["confusion"] == {"classes": ["ill", "well"], "counts": [[18, 0], [2, 20]]}
    assert (
        run("predict", "m.json", "test.csv", "--json").json["scores"]["accuracy"] == test["accuracy"] == 0.95
    )
    rules = pd.read_csv(io.StringIO(run("rules", "m.json", "test.csv", "--csv").out), index_col="prediction")
    assert rules.loc["ill", ["support", "confidence", "lift"]].tolist() == [20, 0.9, 2]


def test_groups_stay_out_of_their_own_folds(run):
    subject = np.arange(120) // 6
    table = pd.DataFrame({"who": subject, "trait": subject, "label": np.where(subject % 2, "a", "b")})
    table.to_csv("t.csv", index=False)
    leaky, fair = (
        run("train", "t.csv", "--no-prune", "--cv", 5, role, "who", "--json").json["scores"][
            "cross-validation"
        ]
        for role in ("--ignore", "--groups")
    )
    assert leaky["accuracy"] > 0.95 and fair["accuracy"] < 0.6


def test_a_measured_target_is_regressed_and_its_name_remembered(run):
    x = np.arange(60) / 7
    pd.DataFrame({"x": x, "dose": 2 * x}).to_csv("t.csv", index=False)
    found = run("train", "t.csv", "--label", "dose", "--cv", 3, "-o", "m.json", "--json").json
    assert found["model"] == "ModalTreeRegressor" and found["scores"]["cross-validation"]["r2"] > 0.8
    assert run("predict", "m.json", "t.csv", "--json").json["scores"]["r2"] > 0.8
    assert "lift" not in run("rules", "m.json", "t.csv").out
    assert "gives no probabilities" in run("predict", "m.json", "t.csv", "--proba").err
    (row,) = run("check", "x > 4.2", "t.csv", "--label", "dose", "--json").json["formulas"]
    assert row["mean"] == pytest.approx(2 * x[30:].mean()) and row["r2"] == pytest.approx(0.75, abs=0.01)


def test_a_scene_keeps_its_patch_size(run):
    labels = 1 + (np.arange(900).reshape(30, 30) % 30 > 14)
    np.save("map.npy", labels)
    np.save("cube.npy", labels[..., None] + np.random.default_rng(0).normal(0, 0.1, (30, 30, 2)))
    options = ["--label", "map.npy", "--patch-size", 3]
    assert run("train", "cube.npy", *options, "--cv", 4, "-o", "m.json").status == 0
    assert "3 x 3 points" in run("predict", "m.json", "cube.npy", "--label", "map.npy").err
    assert "--test-label" in run("train", "cube.npy", *options, "--test", "cube.npy").err


def test_the_learners_options_arrive(run, fevers):
    options = "--features max(temp),quantile(pulse,0.9) --relations A|O,L --step 2 --start 2:4 --no-scopes"
    assert (
        run(
            "train", "fevers.csv", *options.split(), "--set", "min-weight-fraction-leaf=0.1", "-o", "m.json"
        ).status
        == 0
    )
    wanted = {"features": ["max(temp)", "quantile(pulse,0.9)"], "relations": ["A|O", "L"], "step": 2}
    wanted |= {"start": (slice(2, 4),), "scopes": False, "min_weight_fraction_leaf": 0.1}
    assert {name: ms.load("m.json").get_params()[name] for name in wanted} == wanted


def test_a_forest_its_best_rules_and_its_summary(run, fevers):
    found = run(
        "train", "fevers.csv", "--model", "forest", "--trees", 10, "--oob-score", "-o", "f.json", "--json"
    )
    assert found.json["scores"]["out of bag"]["accuracy"] == ms.load("f.json").oob_score_
    stored, rescored = (
        run("rules", "f.json", *data, "--top", 3, "--json").json for data in ([], ["fevers.csv"])
    )
    assert len(stored["rules"]) == 3 and stored == rescored
    summary = run("rules", "f.json", "fevers.csv", "--summarize", "--save", "s.json", "--json").json
    assert summary["rules"] == run("rules", "s.json", "--json").json["rules"]
    assert run("predict", "s.json", "fevers.csv", "--json").json["scores"]["accuracy"] > 0.9


@pytest.mark.parametrize(
    "options",
    ["--model mefs", "--model fsmsid", "--model functional-knn", "--select 3", "--select mefs", "--classic"],
)
def test_other_models(options, run, fevers):
    assert run("train", "fevers.csv", *options.split(), "--cv", 2, "-o", "m.json").status == 0
    assert run("predict", "m.json", "fevers.csv", "--json").json["scores"]["accuracy"] > 0.7


def test_a_saved_selector_gives_its_columns(run, fevers):
    ms.save(ms.FeatureSelector(None, ["max(temp)"]).fit(*ms.read("fevers.csv")), "s.json")
    assert run("predict", "s.json", "fevers.csv", "--csv").out.split("\n")[2] == "1,s01,40.0"
    assert "has no rules" in run("rules", "s.json").err


def test_check_one_formula(run, fevers):
    found = run("check", "<U>min(temp) > 39", "fevers.csv", "--json").json
    assert [row["holds"] for row in found["instances"]] == [False, True] * 20
    at_start = run("check", "min(temp) > 39", "fevers.csv", "--world", "0:1", "--json").json
    assert [row["id"] for row in at_start["instances"] if row["holds"]] == ["s01", "s17", "s33"]
    for instance in ("s05", 5):
        worlds = run("check", "min(temp) > 39", "fevers.csv", "--worlds", instance, "--json").json["worlds"]
        assert worlds == [{"world": "at(2:3)", "start_0": 2, "stop_0": 3}]
    assert run("check", "<A>max(temp) > 39", "fevers.csv").err.count("reaches nothing") == 1


def test_check_a_file_of_formulas(run, fevers):
    text = "# fevers\n<U>(within(0:4) & min(temp) > 39)\n\nfalse\n"
    Path("f.txt").write_text(text, "utf-8-sig", newline="\r\n")
    early, never = run("check", "--file", "f.txt", "fevers.csv", "--json").json["formulas"]
    wanted = {
        "line": 2,
        "support": 12,
        "class": "ill",
        "confidence": 1,
        "recall": 0.6,
        "lift": 2,
        "accuracy": 0.8,
    }
    assert {name: early[name] for name in wanted} == wanted and never["confidence"] is None
    assert (
        run("check", "-f", "f.txt", "fevers.csv", "--class", "well", "--json").json["formulas"][0]["recall"]
        == 0
    )
    assert run("check", "-f", "f.txt", "fevers.csv", "--each", "--csv").out.startswith(
        "instance,id,label,line_2,line_4"
    )
    for wrong in ("max(tmp) > 1", "max(temp) >"):
        Path("f.txt").write_text(text + wrong)
        assert "f.txt, line 5" in run("check", "-f", "f.txt", "fevers.csv").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.csv", "Cannot read absent.csv"),
        ("train fevers.csv --label outcom", "Did you mean 'outcome'"),
        ("train fevers.csv --ignore outcome", "has no labels"),
        ("train fevers.csv --trees 5", "does not apply"),
        ("train fevers.csv --max-depth deep", "max_depth must be"),
        ("train fevers.csv --set depth=3", "Did you mean 'max_depth'"),
        ("train fevers.csv --model mefs --set max_atoms=7", "max_atoms"),
        ("train fevers.csv --features mix", "Unknown function"),
        ("train fevers.csv --cv 41", "40 instances"),
        ("train fevers.csv --task regression", "must be numbers"),
        ("train fevers.csv -o none/m.json", "no folder"),
        ("train fevers.csv -o ./fevers.csv", "would overwrite"),
        ("predict fevers.csv fevers.csv", "not a modalsym model"),
        ("check max(temp)> fevers.csv", "^"),
        ("check fevers.csv true", "is a file"),
        ("check true fevers.csv --class il", "Did you mean 'ill'"),
        ("check true fevers.csv --worlds 40", "no instance"),
    ],
)
def test_mistakes_get_a_message(arguments, message, run, fevers):
    status, out, err = run(*arguments.split())
    assert (status, out) == (1, "") and message in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train fevers.csv --set features=3", "option of its own"),
        ("train fevers.csv --step " + "9" * 30, "too large"),
        ("check true fevers.csv --world 0:" + "9" * 30, "too large"),
        ("check true fevers.csv --world 3", "not a slice"),
        ("", "usage"),
    ],
)
def test_arguments_that_cannot_be_parsed(arguments, message, run):
    status, _, err = run(*arguments.split())
    assert status == 2 and message in err


def test_a_remembered_column_can_be_dropped(run, fevers):
    fevers.rename(columns={"id": "bed"}).to_csv("beds.csv", index=False, sep="\t")
    assert run("train", "beds.csv", "--id", "bed", "--sep", r"\t", "-o", "m.json").status == 0
    assert len(run("predict", "m.json", "beds.csv", "--json").json["predictions"]) == 40
    assert "Reading as in training: id='bed'" in run("predict", "m.json", "fevers.csv").err
    assert run("predict", "m.json", "fevers.csv", "--id", "", "--json").json["scores"]["accuracy"] == 1


def test_a_file_of_groups_belongs_to_the_training_data_alone(run):
    for name, count in (("train", 40), ("test", 10)):
        np.savez(name, X=np.arange(count)[:, None] % 2, y=np.arange(count) % 2)
    np.save("who.npy", np.arange(40) // 2)
    arguments = ["train", "train.npz", "--groups", "who.npy", "--test", "test.npz", "-o"]
    assert "would overwrite" in run(*arguments, "who.npy").err
    assert run(*arguments, "m.json").status == run("predict", "m.json", "test.npz").status == 0
