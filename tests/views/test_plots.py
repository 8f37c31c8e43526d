import io
import itertools
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import modalsym as ms
from modalsym.trees.reasons import witness_density
from modalsym.views.relation_plots import CURRENT, RECTANGLES, RUNS
from tests import twins
from tests.views.models import LABELS, VARIABLES, awkward, bushy, fitted


def drawn_text(figure):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg := io.BytesIO(), format="svg")
    return " ".join(ElementTree.fromstring(svg.getvalue()).itertext())


def test_a_span_covers_its_points_and_the_threshold_is_drawn():
    X = ms.Dataset([[[0, 5, 6, 0, 0]]], axes=[ms.Axis(origin=10, spacing=2, unit="s")])
    (ax,) = ms.explain("<U>min(x0) > 4", X).plot(figure=Figure()).axes
    (span,) = ax.patches
    assert (span.get_x(), span.get_width(), ax.get_xlabel()) == (11, 4, "s")
    assert [4, 4] in [list(line.get_ydata()) for line in ax.lines]


def test_a_rectangle_covers_its_pixels():
    image = np.zeros((1, 1, 5, 6))
    image[0, 0, 1:3, 2:5] = 9
    (box,) = ms.explain("<U>min(x0) > 4", image).plot(figure=Figure()).axes[0].patches
    assert (box.get_xy(), box.get_width(), box.get_height()) == ((1.5, 0.5), 3, 2)


@pytest.mark.parametrize("shape", [(), (8,), (3, 3), (2, 2, 2)])
def test_names_and_labels_stay_text_in_an_explanation(shape):
    X, _ = awkward(shape)
    assert LABELS[1] in drawn_text(ms.explain(fitted("tree", shape), X, 1).plot(figure=Figure()))
    formula = '<U>max("$x$") > 4' if shape else '"$x$" > 4'
    assert "$x$" in drawn_text(ms.explain(formula, X).plot(figure=Figure()))


def test_names_and_labels_stay_text_in_the_plots_of_a_model():
    assert all(label in drawn_text(ms.plot_tree(fitted("tree"), figure=Figure())) for label in LABELS)
    text = drawn_text(ms.plot_importances(fitted("forest"), awkward()[0], figure=Figure()))
    assert all(text.count(name) == 2 for name in VARIABLES)


@pytest.mark.parametrize("values", [[[[np.nan] * 4]], [[[1.0]]], [[[[np.nan] * 2] * 2]], [[[[3.0]]]]])
def test_an_instance_that_is_all_missing_or_one_point(values):
    text = drawn_text(ms.explain("<U>(max(x0) > 0 & <EC>true)", values).plot(figure=Figure()))
    assert "the formula fails" in text


def test_nothing_overlaps_or_is_cut_off_at_twenty_leaves():
    figure = ms.plot_tree(bushy(20), figure=Figure())
    figure.draw_without_rendering()
    boxes = [(text.get_bbox_patch() or text).get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) == 39 + 38 + 1
    assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)


def test_wide_characters_are_not_cut_off():
    tree = ms.ModalTreeClassifier().fit([[1], [2], [8], [9]], ["雪" * 20] * 2 + ["b"] * 2)
    narrow = ms.ModalTreeClassifier().fit([[1], [2], [8], [9]], ["a" * 40] * 2 + ["b"] * 2)
    assert len({ms.plot_tree(model, figure=Figure()).get_figwidth() for model in (tree, narrow)}) == 1


def tags_are_apart(figure, count):
    figure.draw_without_rendering()
    boxes = [text.get_bbox_patch().get_window_extent() for text in figure.axes[0].texts]
    overlap = any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
    return len(boxes) == count and not overlap


def test_the_tags_of_touching_pixels_do_not_cover_each_other():
    image = np.zeros((1, 1, 8, 8))
    image[0, 0, 3, 6:] = -9, 9
    assert tags_are_apart(ms.explain("<U>(min(x0) > 4 & <EC>max(x0) < -4)", image).plot(figure=Figure()), 2)


def test_the_tags_of_overlapping_spans_stay_apart_and_on_their_spans():
    formula = " & ".join(f"<U>(at({start}:40) & mean(x0) < 1)" for start in range(32, 40))
    figure = ms.explain(formula, np.zeros((1, 1, 40))).plot(figure=Figure())
    assert tags_are_apart(figure, 8)
    assert [text.xy[0] for text in figure.axes[0].texts] == [(start + 39) / 2 for start in range(32, 40)]


def test_a_row_shows_thresholds_and_values_whatever_the_names():
    names = [f"a name that is far too long for a label, number {index}" for index in range(13)]
    X = ms.Dataset([[np.nan, 0.250001, *[7] * 11]], names)
    text = drawn_text(ms.explain(" & ".join(f'"{name}" > 0.25' for name in names), X).plot(figure=Figure()))
    for part in ("number 0 > 0.25: no", "no value", "0.250001", "Not drawn: 1 more"):
        assert part in text


def test_small_shares_are_labelled_as_they_are():
    X = np.random.default_rng(0).normal(size=(200, 60))
    forest = ms.ModalForestClassifier(10, random_state=0).fit(X, np.arange(200) % 2)
    (ax,) = ms.plot_importances(forest, figure=Figure()).axes
    labels = [float(label.get_text().removesuffix("%")) for label in ax.get_xticklabels()]
    assert labels == pytest.approx(100 * ax.get_xticks())


def test_the_plots_of_a_selector_are_on_a_pyplot_figure():
    from matplotlib import pyplot

    figure = ms.plot_selection(ms.FeatureSelector().fit(np.eye(4)))
    assert figure is pyplot.gcf()
    pyplot.close(figure)


def test_a_large_tree_is_cut_to_fit():
    texts = [text.get_text() for text in ms.plot_tree(bushy(100), figure=Figure()).axes[0].texts]
    assert len(texts) <= 2 * 127 and any(text.startswith("...") for text in texts)


def test_the_evidence_lies_where_the_classes_differ():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    values = rng.normal(size=(60, 2, 12))
    values[:, 1, 7] += 12 * y
    X = ms.Dataset(values)
    density = witness_density(ms.ModalTreeClassifier(features=["min", "max"], lookahead=False).fit(X, y), X)
    assert sum(own.sum() for own in density.values()) == pytest.approx(1)
    assert set(density) == {"x1"} and density["x1"].argmax() == 7


def test_the_diagram_shows_the_relations_that_it_names():
    assert [twins.allen(CURRENT, run) for run in RUNS.values()] == list(RUNS)
    assert [twins.rcc8(names) for names in RECTANGLES.values()] == list(RECTANGLES)
