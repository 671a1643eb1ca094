import itertools
import re
import subprocess
import sys
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression

import exactirl
from exactirl.errors import InputError, LimitError
from exactirl.reports.drawing import KINDS, draw
from exactirl.reports.grid import headings
from exactirl.reports.labels import number
from exactirl.reports.placement import isotonic
from exactirl.reports.plane import Plane
from exactirl.reports.polytope import corners
from exactirl.rewards.pair import Pair
from tests.reports.models import AWKWARD, INVEST

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def texts(picture):
    return [text for axes in picture.figure.axes for text in axes.texts]


def labels(picture):
    return [text.get_text() for text in texts(picture)]


def overlapping(picture):
    boxes = [
        (text.get_text(), text.get_window_extent(picture.figure.canvas.get_renderer()).padded(-1))
        for text in texts(picture)
        if text.get_text()
    ]
    return [(a, b) for (a, one), (b, two) in itertools.combinations(boxes, 2) if one.overlaps(two)]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_written_in_every_format_and_names_stay_text(kind):
    picture = draw(kind, exactirl.load(AWKWARD), *["boltzmann", "weighted:$\\frac{$"] * (kind == "lattice"))
    svg = picture.render("svg")
    assert not [node for node in ElementTree.fromstring(svg).iter() if node.tag.endswith("script")]
    assert b"$\\frac{$" in svg
    assert picture.render("pdf").startswith(b"%PDF")
    assert picture.render("png").startswith(b"\x89PNG")

    assert not overlapping(picture)


@given(st.fractions() | st.builds(Fraction, st.integers(), st.sampled_from([10**6, 10**40, 3**30])))
def test_a_label_is_the_number_or_says_that_it_is_not(value):
    text = number(fmpq(value.numerator, value.denominator)).replace("−", "-")
    if text.startswith("≈"):
        assert abs(Fraction(text[2:]) - value) <= abs(value) / 1000
    else:
        assert Fraction(text) == value


@pytest.mark.parametrize("seed", range(8))
def test_the_polygon_is_the_hull_of_all_deterministic_policies(seed):
    from scipy.spatial import ConvexHull

    model = exactirl.example("random", states=3, actions=3, successors=1 + seed % 2, seed=seed)
    points = set()
    for actions in itertools.product(["a0", "a1", "a2"], repeat=3):
        policy = dict(zip(model.states, actions, strict=True))
        points.add(tuple(exactirl.evaluate(model, policy, r).expected_return for r in ("first", "second")))
    listed = sorted(points)
    hull = {tuple(map(str, listed[k])) for k in ConvexHull(np.array(listed, dtype=float)).vertices}
    ring, complete = corners(Pair.of(model, "first", "second"))
    assert complete
    assert sorted(tuple(map(str, corner)) for corner in ring) == sorted(hull)


def test_the_drawn_chord_is_twice_the_distance():
    model = exactirl.load(AWKWARD)
    for first, second in itertools.product(model.rewards, repeat=2):
        one, two = Plane.of("", model, first, second).units
        assert np.hypot(*(one - two)) / 2 == pytest.approx(float(exactirl.distance(model, first, second)))


def test_digits_alone_give_the_labels_of_a_large_model():
    model = exactirl.example("gridworld", size=13)
    far = exactirl.distance(model, "goal", "terrain").value.decimal(4)
    assert any(
        text.endswith(f"d = sin(θ/2) ≈ {far}") for text in labels(draw("angle", model, "goal", "terrain"))
    )
    assert f"≈ {far}" in labels(draw("heatmap", model, "goal", "terrain"))
    solution, picture = exactirl.solve(model, "terrain"), draw("grid", model, "terrain")
    assert picture.note.startswith(f"J* ≈ {solution.expected_return.decimal(4)}.".replace("-", "−"))
    exact = [float(solution.values[state]) for state in model.states if model.actions(state)]
    np.testing.assert_allclose(picture.figure.axes[1].collections[0].get_array(), exact, atol=1e-9)


def test_a_picture_is_always_the_same_bytes():
    one, two = (draw("angle", exactirl.example("detour")) for _ in range(2))
    assert [one.render("svg"), one.render("pdf")] == [two.render("svg"), two.render("pdf")]


def test_opposite_rewards():
    torus = exactirl.example("torus")
    assert "θ = 180°,    cos θ = −1\nd = sin(θ/2) = 1" in labels(draw("angle", torus))
    assert {"π₁ at (10, −10)", "π₂ at (−10, 10)", "regret = 1"} <= set(labels(draw("polytope", torus)))


def test_the_grid_shows_the_lakes_one_tie():
    picture = draw("grid", exactirl.example("frozenlake"))
    arrows = picture.figure.axes[1].collections[-1]
    tied = [
        (round(y), round(x), u > 0)
        for (x, y), u, c in zip(arrows.XY, arrows.U, arrows.get_facecolor(), strict=True)
        if c[0] > 0.5
    ]
    assert (len(arrows.U), tied) == (12, [(1, 2, False), (1, 2, True)])
    assert "≈0.0689" in labels(picture)


def test_numbered_actions_get_their_directions_from_the_dynamics():
    pytest.importorskip("gymnasium")
    left, down, right, up = (0, -1), (1, 0), (0, 1), (-1, 0)
    for name, order in (
        ("FrozenLake-v1", [left, down, right, up]),
        ("CliffWalking-v1", [up, right, down, left]),
    ):
        assert list(headings(exactirl.load(f"gym:{name}", "0.9")).values()) == order


def test_values_against_a_parameter():
    picture = draw("values", exactirl.load(INVEST), states=["start"])
    assert {"g = √2/2 ≈ 0.7071", "in start: cash → invest"} <= set(labels(picture))
    g, values = picture.figure.axes[0].lines[0].get_data()
    np.testing.assert_allclose(values, np.maximum(1, 2 * g**2))


def test_the_graph_and_the_lattice_carry_their_numbers():
    assert {"detour\nR = 5", "detour, direct\nR = −8"} <= set(
        labels(draw("graph", exactirl.example("detour"), "R2"))
    )
    picture = draw("lattice", exactirl.example("frozenlake"))
    # 44 choices with 16 next states, less 44 means, and 11 potentials.
    assert f"affine space of dimension {44 * 16 - 44 + 11}" in labels(picture)
    assert not overlapping(picture)


@pytest.mark.parametrize(
    ("kind", "model", "names", "message"),
    [
        ("graph", "example:frozenlake", [], "has 16 and 128; draw it as a grid"),
        ("grid", "example:detour", [], "no gridworld"),
        ("grid", "example:frozenlake", ["goal", "shaped"], "does not take 2 rewards"),
        ("angle", "example:detour", ["R1"], "needs two rewards"),
        ("angle", INVEST, [], "--set"),
        ("polytope", AWKWARD, ["_zero", "_zero"], "both rewards are trivial"),
        ("heatmap", "example:detour", ["R1"], "two rewards or more"),
        ("heat-map", "example:detour", [], "did you mean 'heatmap'"),
    ],
)
def test_refusals(kind, model, names, message):
    with pytest.raises(InputError, match=re.escape(message)):
        draw(kind, exactirl.load(model), *names)


def test_numbers_beyond_floats():
    lake = exactirl.example("frozenlake")
    huge = lake.rewards["goal"] * 10**400
    with pytest.raises(LimitError, match="too large"):
        draw("grid", lake, huge)
    assert "regret = 1" in labels(draw("polytope", lake, huge, lake.rewards["hurried"] / 10**400))


def test_the_command_writes_whole_files_or_none(cli, tmp_path):
    done = cli("draw", "angle", "example:torus", "R1", "R2", tmp_path / "a.PDF", "--json")
    assert done.json["title"] == "STARC distance between ‘R1’ and ‘R2’"
    before = (tmp_path / "a.PDF").read_bytes()
    for arguments in (["graph", "a.PDF"], ["angle", "a.jpg"], ["angle", "missing/a.svg"]):
        assert cli("draw", arguments[0], "example:slippery-torus", tmp_path / arguments[1]).status == 2
    assert cli("draw", "angle", "example:torus", tmp_path / "b.svg", "--metric", "epic").status == 2
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_matplotlib_loads_on_demand_and_is_left_as_it_was():
    script = """
import sys, exactirl, exactirl.reports.report
assert "matplotlib" not in sys.modules
import matplotlib
matplotlib.rcParams["text.usetex"] = True
exactirl.reports.drawing.draw("heatmap", exactirl.example("detour")).render("png")
assert "matplotlib.pyplot" not in sys.modules
assert matplotlib.rcParams["text.usetex"] and matplotlib.rcParams["text.parse_math"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=12))
def test_a_layer_is_spread_as_by_scipys_isotonic_regression(values):
    assert isotonic(np.array(values)) == pytest.approx(isotonic_regression(values).x)
