from fractions import Fraction
from itertools import permutations
from random import Random

import networkx
import pytest
from hypothesis import example, given, settings

from exactirl import load
from exactirl.ambiguity.lattice import lattice
from exactirl.ambiguity.objects import OBJECTS, linear_object
from tests import strategies
from tests.ambiguity.dense import one_state
from tests.ambiguity.values import Objects

FIGURE_5 = [
    ["reward"],
    ["q-optimal", "q-policy", "q-soft"],
    ["boltzmann", "mce", "advantage-optimal", "advantage-policy"],
    ["order"],
    ["optimal-policy", "opt"],
]


def test_figure_5():
    found = lattice(load("example:random"), [name for node in FIGURE_5 for name in node])
    assert found.nodes == FIGURE_5
    assert found.edges == list(zip((n[0] for n in FIGURE_5), (n[0] for n in FIGURE_5[1:]), strict=False))


@settings(max_examples=6)
@given(strategies.dynamics(states=3))
@example(one_state(1))
@example(one_state(2))
@example(one_state(3))
def test_every_verdict_agrees_with_the_definitions(data):
    data |= {"discount": Fraction(1, 2)}
    found, dense, random = lattice(load(data)), Objects(data), Random(0)
    shared = {}

    def joined(*pair):
        key = tuple(map(tuple, pair))
        return shared[key] if key in shared else shared.setdefault(key, dense.joined(*pair))

    for first, second in permutations((node[0] for node in found.nodes), 2):
        assert bool(found.refines(first, second)) == networkx.has_path(found.graph, first, second)
        if witness := found.refines(first, second).witness:
            assert joined(*map(dense.flat, witness)) & {first, second} == {first}
    for _ in range(10):
        joined(
            *(
                dense.of(lambda s, a, t, r=r: r[s, a])
                for r in ({c: -random.randint(0, 2) for c in dense.choices} for _ in "12")
            )
        )
    for names in shared.values():
        assert all(set(node) <= names or not set(node) & names for node in found.nodes)
        assert all(coarser in names for finer, coarser in found.edges if finer in names)


def test_degenerate_models_collapse():
    assert len(lattice(load(one_state(1))).nodes) == 2
    assert "optimal-policy" in lattice(load(one_state(2))).node("order")
    assert "optimal-policy" not in lattice(load(one_state(3))).node("order")
    row = {"s": "1/3", "t": "2/3"}
    trivial = lattice(load({"discount": "1/2", "transitions": {s: {"a": row, "b": row} for s in row}}))
    assert trivial.node("opt") == ["optimal-policy", "opt", "optimal-trajectories"]
    assert trivial.node("reward") == ["reward", "fragment-return", "fragment-comparisons", "return"]


def test_one_name_is_a_list_of_one():
    assert lattice(load("example:detour"), "order-all-dynamics").nodes == [["order-all-dynamics"]]


def test_unreachable_decisions_do_not_keep_optimal_values_from_fixing_the_order():
    far = {str(k): {"a": {"s": 1}, "b": {str(k): 1}} for k in range(60)}
    model = load({"discount": "1/2", "initial": "s", "transitions": far | {"s": {"a": {"s": 1}}}})
    found = lattice(model, ["v-optimal", "evaluation", "boltzmann"])
    assert found.refines("v-optimal", "evaluation")
    assert found.refines("v-optimal", "boltzmann").witness


def test_meets():
    found = lattice(load("example:detour"))
    assert found.meet("v-optimal", "mce").node == found.meet("v-policy", "mce").node == "q-optimal"
    assert found.meet("order", "mce").node == "boltzmann"
    assert found.meet("v-optimal", "opt")[:2] == (None, 18 - 3)
    assert len(found.explain().steps) > len(OBJECTS) + len(found.edges)


def test_exports_keep_names_as_text(cli, tmp_path):
    name = 'a"<b>\\'
    found = lattice(load("example:detour"), ["reward", linear_object(["R1"], name)])
    assert '"reward" -> "a\\"<b>\\\\";' in found.dot()
    assert list(networkx.parse_graphml(found.graphml()).edges) == [("reward", name)]
    result = cli("lattice", "example:detour", "--graphml", str(path := tmp_path / "l.graphml"), "--json")
    assert sorted(map(list, networkx.read_graphml(path).edges)) == sorted(result.json["edges"])


@pytest.mark.parametrize("name", ["gridworld", "random"])
def test_the_shortcuts_for_large_models_give_the_same_lattice(monkeypatch, name):
    model = load(f"example:{name}")
    plain = lattice(model).verdict
    monkeypatch.setattr("exactirl.rewards.spaces.subspaces.SMALL", 0)
    monkeypatch.setattr("exactirl.algebra.ranks.kernels.SMALL", 0)
    monkeypatch.setattr("exactirl.algebra.ranks.tall.SMALL", 0)
    monkeypatch.setattr("exactirl.algebra.ranks.kernels._LARGE", 0)
    assert lattice(model).verdict == plain
