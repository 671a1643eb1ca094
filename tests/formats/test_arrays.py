"""Arrays in and out, and rewards and policies from arrays."""

import io
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from exactirl import InputError, LimitError, evaluate, example, load, save, solve
from exactirl.formats.additions import load_policies, load_rewards
from exactirl.formats.array_output import to_arrays
from exactirl.formats.arrays import from_arrays
from tests import strategies

# The forest of pymdptoolbox, whose policy iteration gives V(0) = 74.6496 at a discount of 0.96.
P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
R = np.array([[0, 0], [0, 1], [4, 2]])
SQUARE = np.array([[[0.5, 0.5], [0.8, 0.2]], [[0, 1], [0.1, 0.9]]])


def objects(matrices):
    array = np.empty(len(matrices), dtype=object)
    array[:] = matrices
    return array


@pytest.mark.parametrize(
    ("transitions", "options"),
    [
        (P, {}),
        (P.tolist(), {}),
        (P.astype(np.float32), {}),
        (list(P.astype(np.float32)), {}),
        (P.astype(str), {}),
        (P.transpose(1, 0, 2), {}),
        ([sparse.csr_matrix(matrix) for matrix in P], {}),
        (objects([sparse.lil_array(matrix) for matrix in P]), {}),
        (sparse.csc_array(P.reshape(6, 3)), {"layout": "pymdptoolbox"}),
        (sparse.coo_array(P.transpose(1, 0, 2).reshape(6, 3)), {"layout": "seals"}),
    ],
)
def test_every_form_of_the_forest_has_its_published_value(transitions, options):
    model = from_arrays(transitions, R, 0.96, **options)
    assert model == from_arrays(P, R, "24/25") and solve(model).values["0"] == Fraction("74.6496")


def test_every_shape_of_reward_has_its_meaning():
    full = np.arange(18).reshape(3, 2, 3)
    shapes = {"s": [7, 8, 9], "to": [[[7, 8, 9]]], "sas": full, "ass": full.transpose(1, 0, 2)}
    shapes["list"] = [sparse.csr_array(matrix) for matrix in shapes["ass"]]
    rewards = from_arrays(P, shapes, 0.5).rewards
    assert [reward(2, 1, 0) for reward in rewards.values()] == [9, 7, 15, 15, 15]
    assert from_arrays(P, [2**62 + 1, 0.5, 0], 0.5).reward()(0, 0, 0) == 2**62 + 1


def test_shapes_that_fit_both_layouts_need_the_layout(cli, tmp_path):
    np.savez(path := tmp_path / "m.npz", P=SQUARE, R=[[5, 10], [-1, 2]], gamma=0.9)
    assert "fits both layouts" in cli("solve", path).err
    for layout, row in (("pymdptoolbox", {"1": "1"}), ("seals", {"0": "4/5", "1": "1/5"})):
        assert cli("show", path, "--layout", layout, "--json").json["model"]["transitions"]["0"]["1"] == row
    with pytest.raises(InputError, match="fits both layouts"):
        load_rewards(load(path, layout="seals"), SQUARE, "learnt")


def test_a_seals_environment_starts_in_0_and_ends_where_it_says():
    environment = SimpleNamespace(transition_matrix=SQUARE, reward_matrix=np.array([1, 3]), horizon=10)
    environment.terminal = lambda state, steps: state == 1 or steps >= 10
    solution = solve(model := load(environment, 0.5))
    assert solution.to_json()["return"] == "5/3" and not model.actions(1) and "horizon" in model.notes[0]


def test_random_floats_are_rescaled_exactly():
    random = np.random.default_rng(0)
    for kind, tolerance in ((np.float32, 1e-6), (np.float64, 1e-14)):
        chances = random.dirichlet([1] * 20, (20, 3)).astype(kind)
        model = from_arrays(chances, random.normal(size=20), 0.9)
        assert all(sum(model.successors(*label).values()) == 1 for label in model.layout.labels())
        assert np.abs(to_arrays(model)["transitions"] - chances).max() < tolerance
        assert "rescaled" in model.notes[-1]


@settings(max_examples=15)
@given(st.data(), strategies.models(states=3), st.sampled_from(["seals", "pymdptoolbox"]))
def test_arrays_go_out_and_come_back(tmp_path, draws, data, layout):
    model = load(data | {"policies": {"mine": draws.draw(strategies.policies(data))}}, "1/2")
    model = model.with_rewards(R2=model.reward("R1") * 3 + 1)
    save(model, tmp_path / "m.npz", layout)
    assert load(tmp_path / "m.npz") == model
    thin = load(to_arrays(model, layout, sparse=True))
    assert thin.transitions == model.transitions and thin.policies == model.policies


def test_a_tool_that_knows_no_terminal_states_gets_the_same_values():
    model = example("frozenlake")
    arrays, values = to_arrays(model, "pymdptoolbox"), np.zeros(16)
    for _ in range(300):
        values = (arrays["transitions"] * (arrays["reward_shaped"] + 0.9 * values)).sum(axis=2).max(axis=0)
    assert values == pytest.approx([float(value) for value in solve(model, "shaped").values.values()])


@pytest.mark.parametrize(
    ("arrays", "said"),
    [
        ({"P": P[:, :2]}, r"the shape \(2, 2, 3\) is none of"),
        ({"P": P, "layout": "seals"}, r"is not \(S, A, S\)"),
        ({"P": P, "layout": "seal"}, "did you mean 'seals'"),
        ({"P": P * 2}, "state '0', action '0': the probabilities sum to 2"),
        ({"P": np.where(P == 1, np.nan, P)}, r"transitions: at \[1, 0, 0\]: nan is not a finite number"),
        ({"P": P + 0j}, "found a complex"),
        ({"P": P, "R": R.T}, r"reward 'reward': the shape \(2, 3\) does not fit 3 states and 2 actions"),
        ({"P": P, "R": [0, 0, 1], "terminal": [2]}, "pays only where no step starts"),
        ({"P": P, "terminal": [0, 0, 1]}, "a mask must hold booleans"),
        ({"P": P, "terminal": [0, 1, 2]}, "at least one state that has an action"),
        ({"P": P, "intial": [1, 0, 0]}, "unknown array 'intial'; did you mean 'initial'"),
        ({"P": P, "initial": [1, 0]}, "initial: the shape"),
        ({"P": P, "states": ["a", "b", "a"]}, "the state 'a' is given twice"),
        ({"P": P, "policy": [0, 2, 0]}, "state '1' has no action number 2"),
        ({"P": P, "T": P}, "two arrays stand for 'transitions'"),
        ({"arr_0": P}, "no array is called 'transitions' or 'P'"),
    ],
)
def test_bad_arrays_are_refused(tmp_path, arrays, said):
    np.savez(tmp_path / "m.npz", **arrays)
    with pytest.raises(InputError, match=said):
        load(tmp_path / "m.npz", 0.9)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "m.npz", P=objects([Trap(tmp_path / "sprung")]))
    np.save(tmp_path / "r.npy", objects([Trap(tmp_path / "sprung")]))
    with pytest.raises(InputError, match="pickled"):
        load(tmp_path / "m.npz", 0.9)
    with pytest.raises(InputError, match="pickled"):
        load_rewards(example("detour"), tmp_path / "r.npy")
    assert not (tmp_path / "sprung").exists()


def test_sizes_that_are_only_claimed_are_refused(refusal):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    assert "claims the shape" in refusal("m.npy", header.getvalue())
    with pytest.raises(LimitError):
        from_arrays([sparse.coo_array((10**12, 10**12))], None, 0.9)
    with pytest.raises(LimitError, match="sparse=True"):
        to_arrays(example("gridworld", size=90))


def test_a_sparse_matrix_file_loads_with_rewards_beside_it(cli, tmp_path):
    sparse.save_npz(tmp_path / "P.npz", sparse.csr_array(P.reshape(6, 3)))
    np.save(tmp_path / "wood.npy", R)
    options = "--layout", "pymdptoolbox", "--discount", "0.96", "--rewards", tmp_path / "wood.npy"
    done = cli("solve", tmp_path / "P.npz", *options, "--reward", "wood", "--json")
    assert Fraction(done.json["values"]["0"]) == Fraction("74.6496")


def test_rewards_and_policies_from_arrays_skip_terminal_states():
    model = load_rewards(example("frozenlake"), np.arange(64).reshape(16, 4), "learnt")
    assert model.rewards["learnt"](14, "right", 15) == 58 and "dropped (20 of them)" in model.notes[0]
    model = load_policies(load_policies(model, np.full(16, 1), "down"), np.full((16, 4), 0.25), "even")
    assert model.policies["down"]["14"] == {"down": 1}
    assert evaluate(model, "even", "goal").values == evaluate(model, "uniform", "goal").values


def test_actions_named_by_numbers_are_taken_in_their_order():
    model = load({"discount": 0.5, "transitions": {"a": {2: "b"}, "b": {10: "a", 0: "a", 2: "a"}}})
    reward = load_rewards(model, [[0, 1, 0], [2, 3, 4]], "R").reward()
    assert [reward("a", 2, "a"), reward("b", 0, "a"), reward("b", 10, "a")] == [1, 2, 4]
