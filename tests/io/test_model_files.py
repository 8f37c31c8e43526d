import hashlib
import json
import pickle
import random

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import FeatureAgglomeration
from sklearn.feature_selection import f_classif
from sklearn.pipeline import make_pipeline

import modalsym as ms
from modalsym.io import model_files, model_json
from modalsym.io.model_estimators import MODELS
from modalsym.runtime.workers import USER_FUNCTIONS
from tests.io import model_cases as cases

TABLE = [[1], [2], [8], [9]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    ms.save(model, path)
    return ms.load(path)


@pytest.mark.parametrize("name", cases.CASES)
def test_a_loaded_model_is_the_saved_one(name, path):
    model, X = cases.fitted(name)
    loaded, first = reloaded(model, path), path.read_text()
    assert type(loaded) is type(model) and repr(loaded) == repr(model)
    assert cases.behaviour(loaded, X) == cases.behaviour(model, X)
    for attribute, value in vars(model).items():
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(getattr(loaded, attribute), value)
        elif isinstance(value, np.ndarray | float):
            np.testing.assert_array_equal(getattr(loaded, attribute), value)
    ms.save(loaded, path)
    assert path.read_text() == first
    assert cases.behaviour(pickle.loads(pickle.dumps(loaded)), X) == cases.behaviour(model, X)


@pytest.mark.parametrize("name", cases.CASES)
def test_files_of_version_1_open(name):
    _, X, expected = cases.fixture(name)
    found = cases.behaviour(ms.load(cases.FIXTURES / f"{name}.json"), X)
    for what, values in expected.items():
        if np.asarray(values).dtype.kind == "f":
            np.testing.assert_allclose(found[what], values, atol=1e-8)
        else:
            assert found[what] == values


def test_every_type_has_a_fixture():
    assert {cases.fixture(name)[0]["model"]["type"] for name in cases.CASES} == set(MODELS)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([1, 1, 2, 2], np.uint8),
        np.array([0, 0, 2**62 + 1, 2**62 + 1]),
        np.array([1, 1, 2, 2], np.float32),
        np.array([True, True, False, False]),
        np.array(["1", "1", 'é"雪', 'é"雪']),
        np.array(["a", "a", "b", "b"], object),
    ],
)
def test_labels_keep_their_type(labels, path):
    predicted = reloaded(ms.ModalTreeClassifier().fit(TABLE, labels), path).predict(TABLE)
    np.testing.assert_array_equal(predicted, labels, strict=True)


@pytest.mark.parametrize("y", [[0.1] * 4, [1e-140, 2e-140, 8e-140, 9e-140], [1e140, 1e140, -1e140, 0]])
def test_extreme_targets(y, path):
    tree = ms.ModalTreeRegressor().fit(TABLE, y)
    assert reloaded(tree, path).predict(TABLE).tolist() == tree.predict(TABLE).tolist()


def test_odd_names_unequal_lengths_and_spacing_survive(path):
    values = [np.random.default_rng(n).normal(n % 2 * 3, size=(3, 5 + n % 4)) for n in range(30)]
    X = ms.Dataset(values, ['a "b"', "size", "1温"], axes=[ms.Axis(0, 2, "s")])
    for model in (ms.ModalTreeClassifier(), ms.FeatureSelector()):
        loaded = reloaded(model.fit(X, np.arange(30) % 2), path)
        assert cases.behaviour(loaded, X) == cases.behaviour(model, X)
        with pytest.raises(ms.DataError, match="every 2 s"):
            cases.behaviour(loaded, ms.Dataset(X, axes=[ms.Axis(0, 1, "s")]))


def test_a_loaded_forest_grows_on(path):
    X, y = cases.series()
    forest = ms.ModalForestClassifier(n_estimators=2, warm_start=True, random_state=0).fit(X, y)
    both = [own.set_params(n_estimators=4).fit(X, y) for own in (reloaded(forest, path), forest)]
    assert ms.export_text(both[0]) == ms.export_text(both[1])


@pytest.mark.parametrize("listed", [set, pd.Index, lambda names: dict.fromkeys(names).keys()])
def test_names_in_any_collection_serve_to_fit_again(listed, path):
    X, y = cases.series(20)
    tree = ms.ModalTreeClassifier(features=listed(["min", "max"]), relations=listed(["A", "L"])).fit(X, y)
    assert reloaded(tree, path).fit(X, y).rules_ == tree.rules_


def saved_energy(points):
    return (points**2).sum()


@pytest.mark.parametrize("kind", [ms.ModalTreeClassifier, ms.FeatureSelector])
def test_a_model_names_the_function_that_it_needs(kind, path):
    X, y = cases.series(20)
    model = kind(features=[saved_energy, "max"]).fit(X, y)
    ms.save(model, path)
    del USER_FUNCTIONS["saved_energy"]
    with pytest.raises(ms.ModelFileError, match="needs the feature function 'saved_energy'"):
        ms.load(path)
    ms.register_feature(saved_energy)
    loaded = ms.load(path)
    assert cases.behaviour(clone(loaded).fit(X, y), X) == cases.behaviour(model, X)
    joblib.dump(loaded, path)
    del USER_FUNCTIONS["saved_energy"]
    assert cases.behaviour(joblib.load(path), X) == cases.behaviour(model, X)
    del USER_FUNCTIONS["saved_energy"]


def test_code_that_only_fit_needs_is_left_out(path):
    X, y = cases.table()
    selector = ms.FeatureSelector(supervised=(f_classif, 2)).set_output(transform="pandas").fit(X, y)
    loaded = reloaded(selector, path)
    pd.testing.assert_frame_equal(loaded.transform(X), selector.transform(X))
    with pytest.raises(ms.ModalsymError, match="f_classif was not saved"):
        loaded.fit(X, y)


def test_a_failed_save_keeps_the_old_file(path, monkeypatch):
    tree = ms.ModalTreeClassifier().fit(TABLE, list("aabb"))
    merging = ms.FeatureSelector(unsupervised=FeatureAgglomeration(), supervised=None).fit(*cases.table())
    path.write_text("old")
    for model, message in [
        (ms.ModalTreeClassifier(), "not fitted"),
        (make_pipeline(tree), "cannot hold a Pipeline"),
        (ms.ModalTreeClassifier().fit(TABLE, np.array([b"a"] * 4)), "an array of bytes"),
        (merging, "cannot hold a FeatureAgglomeration"),
        (pickle.loads(pickle.dumps(tree)).set_params(max_depth=-1), "cannot be saved: max_depth"),
    ]:
        with pytest.raises(ms.ModelFileError, match=message):
            ms.save(model, path)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space.*model.json"):
        ms.save(tree, path)
    assert path.read_text() == "old" and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: "", "not a modalsym model"),
        (lambda text: "a,b\n1,2\n", "not a modalsym model"),
        (lambda text: '{"a": 1}', "not a modalsym model"),
        (lambda text: '{"a":' + "[" * 100_000, "cut off or damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade"),
        (lambda text: text.replace("red", "tan"), "edited or damaged"),
        (lambda text: text.replace("0.0", "NaN"), "NaN is not JSON"),
    ],
)
def test_spoilt_files(change, message, path):
    path.write_text(change((cases.FIXTURES / "tree.json").read_text()))
    with pytest.raises(ms.ModelFileError, match=message):
        ms.load(path)


def test_another_layout_of_the_same_content_opens(path):
    document, X, expected = cases.fixture("tree")
    path.write_text(json.dumps(document, indent=4, sort_keys=True), "utf-8-sig", newline="\r\n")
    assert ms.load(path).predict(X).tolist() == expected["predict"]


def plain_checksum(document):
    return hashlib.sha256(json.dumps(document, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def test_numbers_are_spelled_as_the_standard_library_spells_them():
    rng = np.random.default_rng(0)
    scales = 10.0 ** np.arange(-8, 20)
    floats = [
        *(rng.uniform(1, 10, 300) * scale for scale in scales),
        *(np.round(rng.uniform(-10, 10, (5, 3)), 2) * scale for scale in scales),
        *np.concatenate([scales, np.nextafter(scales, 0), 2.0 ** np.arange(-20, 60), [0.0, -0.0]])[:, None],
        2.0**49 + np.arange(64) / 8,  # some lie halfway between two shortest decimals
    ]
    for array in floats:
        listed = array.tolist()
        assert model_json.to_json(model_json.Numbers(array)) == json.dumps(listed)
        assert model_json.from_json(json.dumps(listed).encode()) == listed
    document = {"b": [array.tolist() for array in floats], "é": [{"z": [1, "\ud800"], "y": [10**30, True]}]}
    assert model_json.checksum(model_json.from_json(json.dumps(document).encode())) == plain_checksum(
        document
    )


@pytest.mark.parametrize("scale", [1e-7, 1, 1e17])
def test_a_saved_checksum_is_the_documented_one(scale, path):
    X = ms.Dataset(np.multiply(TABLE, scale), ["caf\udce9"])
    ms.save(ms.ModalForestRegressor(3).fit(X, np.arange(4) * scale), path)
    document = json.loads(path.read_text())
    assert document.pop("checksum") == plain_checksum(document)
    assert ms.load(path).schema_.variables == X.variables


def test_missing_and_oversized_files(path, monkeypatch):
    with pytest.raises(ms.ModelFileError, match="Cannot read"):
        ms.load(path)
    monkeypatch.setattr(model_files, "MAX_FILE_BYTES", 100)
    with pytest.raises(ms.LimitError):
        ms.load(cases.FIXTURES / "tree.json")


def one_question(links=1):
    """A model whose one tree asks `links` times whether max(pulse) > 0, first under U and then under A."""
    document = cases.fixture("tree_from_centre")[0]
    model, count = document["model"], 2 * links + 1
    model["alphabet"] = {
        "step": [2], "columns": ["max(pulse)", {"formula": "<A>min(pulse) > 1"}], "relations": ["A"],
        "scopes": ["true", "size >= 4"], "spots": [[[2, 4]]], "start": None,
    }  # fmt: skip
    asks = [node % 2 == 0 and node < count - 1 for node in range(count)]
    tree = {name: [0] * count for name in ("scope", "column", "threshold", "impurity")}
    tree |= {name: [1] * count for name in ("weight", "fit", "support")}
    for name, offset in (("yes", 2), ("no", 1)):
        tree[name] = [node + offset if own else -1 for node, own in enumerate(asks)]
    tree |= {"above": list(map(int, asks)), "relation": [0] + [2 * own for own in asks[1:]]}
    model["trees"] = [tree | {"value": [[1, 0]] * count}]
    return document


def test_the_deepest_chain_opens_and_a_deeper_one_does_not(path):
    tree = ms.load(cases.write_signed(one_question(32), path))
    assert ms.parse(str(tree.rules_[0].formula)).modal_depth == 32
    with pytest.raises(ms.ModelFileError, match="more than 32"):
        ms.load(cases.write_signed(one_question(40), path))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"yes": 0}, "after its parent"),
        ({"yes": 1}, "form a tree"),
        ({"yes": 2**32 + 2}, "form a tree"),
        ({"yes": 1.5}, "whole numbers"),
        ({"column": 2}, "column holds an index"),
        ({"column": -1}, "column holds an index"),
        ({"relation": 3}, "relation holds an index"),
        ({"relation": 2}, "from no world"),
        ({"scope": 2}, "scope holds an index"),
        ({"scope": -2}, "scope holds an index"),
        ({"scope": -1, "relation": 1}, "a spot stands under"),
        ({"column": 1}, "not asked for > 0.5"),
        ({"threshold": "inf"}, "not finite"),
        ({"step": [0]}, "step"),
        ({"step": [2, 2]}, "step"),
        ({"spots": [[[1, 4]]]}, "not on the step"),
        ({"spots": [[[4, 2]]]}, "not on the step"),
        ({"start": 1}, "not one of the spots"),
        ({"scopes": ["size > 1"]}, "first scope"),
        ({"scopes": ["true", "max(pulse) > 1"]}, "no scope"),
        ({"scopes": ["true", "within(0:2, 0:2)"]}, "2 slices"),
        ({"relations": ["A,A"]}, "2 axes"),
        ({"columns": ["max(other)"]}, "Unknown variable"),
        ({"columns": ["exec(pulse)"]}, "Unknown function"),
    ],
)
def test_what_a_kernel_would_index_with_is_checked(changes, message, path):
    document = one_question()
    for name, value in changes.items():
        if name in document["model"]["alphabet"]:
            document["model"]["alphabet"][name] = value
        else:
            document["model"]["trees"][0][name][0] = value
    with pytest.raises(ms.ModelFileError, match=message):
        ms.load(cases.write_signed(document, path))


def test_each_tree_of_a_forest_keeps_to_its_own_nodes(path):
    def borrowed_child(first, second):
        first["yes"][0] = len(first["yes"]) + second["yes"][0]

    def moved_entry(first, second):
        second["threshold"].append(first["threshold"].pop())

    for change, message in [(borrowed_child, "form a tree"), (moved_entry, "an entry for each node")]:
        document = cases.fixture("forest")[0]
        change(*document["model"]["trees"][:2])
        with pytest.raises(ms.ModelFileError, match=message):
            ms.load(cases.write_signed(document, path))


def test_a_file_cannot_name_other_classes_or_replace_methods(path):
    document = one_question()
    document["model"]["state"]["predict"] = 1
    with pytest.raises(ms.ModelFileError, match="no fitted attribute"):
        ms.load(cases.write_signed(document, path))
    document["model"]["type"] = "Pipeline"
    with pytest.raises(ms.ModelFileError, match="not a type of model"):
        ms.load(cases.write_signed(document, path))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", cases.CASES)
def test_a_mutated_file_works_or_is_refused(name, path):
    generator, refused = random.Random(name), 0
    for _ in range(25):
        document, X, _ = cases.fixture(name)
        cases.mutate(document, generator)
        try:
            cases.behaviour(ms.load(cases.write_signed(document, path)), X)
        except ms.ModalsymError:
            refused += 1
    assert refused
