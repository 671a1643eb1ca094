"""Public files of other tools, and Storm's own reading and solution of them."""

from fractions import Fraction

import pytest

from exactirl import InputError, example, load, save, solve
from exactirl.mdp.symbolic.parametric import specialise

SIZES = {
    "cassandra/test12.mdp": (4, 16),
    "cassandra/corner.MDP": (4, 16),
    "cassandra/1d.pomdp": (4, 8),
    "cassandra/parr95.95.pomdp": (7, 21),
    "cassandra/light_maze.POMDP": (9, 36),
    "cassandra/tiger.95.pomdp": (2, 6),
    "cassandra/ejs3.pomdp": (2, 4),
    "cassandra/concert.pomdp": (2, 6),
    "cassandra/query.s2.pomdp": (9, 18),
    "drn/two_dice.drn": (169, 254),
    "drn/maze2_sl0.drn": (15, 54),
    "drn/frozenlake_4x4.drn": (16, 64),
    "drn/die.drn": (13, 13),
    "drn/network2K-2_T-2_extended-simple_full.drn": (52, 52),
    "drn/robot.exact.drn": (6, 10),
    "drn/two_dice.param.drn": (169, 254),
    "prism/robot.prism.exact.tra": (6, 10),
    "prism/robot.prism.rows.tra": (6, 10),
    "prism/rare.nm.tra": (2, 2),
    "prism/trafileinit.tra": (4, 6),
    "prism/mdp-deadlocks.tra": (6, 3),
}


def values(model, reward=None):
    return list(solve(model, reward).values.values())


def stopping(path, reward, discount):
    """Return what Storm reads in a file, with the discount as a chance of stopping, and a shift."""
    stormpy = pytest.importorskip("stormpy")
    read, number = stormpy.build_model_from_drn[stormpy.Rational](str(path)), stormpy.Rational
    paid, size, lines = read.reward_models[reward], read.nr_states, []
    shift = 1000  # Storm needs rewards that are not negative.
    for state in read.states:
        lines.append(f"state {state.id} init")
        for action in state.actions:
            choice = read.transition_matrix.get_row_group_start(state.id) + action.id
            total = paid.get_state_reward(state.id) if paid.has_state_rewards else number(0)
            total += paid.get_state_action_reward(choice) if paid.has_state_action_rewards else number(0)
            lines.append(f"action {action.id} [{total + number(shift)}]")
            lines += [f"{step.column} : {step.value * number(str(discount))}" for step in action.transitions]
            lines.append(f"{size} : {1 - discount}")
    head = f"@type: MDP\n@value_type: rational\n@parameters\n\n@reward_models\nr\n@nr_states\n{size + 1}\n"
    tail = f"\nstate {size} stop\naction 0 [0]\n{size} : 1\n"
    return head + f"@nr_choices\n{read.nr_choices + 1}\n@model\n" + "\n".join(lines) + tail, shift


@pytest.fixture
def storm(tmp_path):
    """Return Storm's exact optimal values of a DRN file that it reads itself."""
    stormpy = pytest.importorskip("stormpy")

    def solved(path, reward, discount=Fraction(9, 10)):
        text, shift = stopping(path, reward, discount)
        (tmp_path / "stopping.drn").write_text(text)
        model = stormpy.build_model_from_drn[stormpy.Rational](str(tmp_path / "stopping.drn"))
        result = stormpy.model_checking(model, stormpy.parse_properties('Rmax=? [F "stop"]')[0])
        return [Fraction(str(v)) - shift / (1 - discount) for v in result.get_finite_value_vector()[:-1]]

    return solved


@pytest.mark.parametrize("name", SIZES)
def test_every_sample_loads_and_reads_back(samples, tmp_path, name):
    model = load(samples / name, "9/10")
    assert (len(model.states), model.layout.size) == SIZES[name]
    save(model, tmp_path / "m.yaml")
    assert load(tmp_path / "m.yaml") == model


def test_intervals_are_not_one_mdp(samples):
    with pytest.raises(InputError, match="a set of MDPs, not one"):
        load(samples / "drn/tiny-04.drn", "9/10")


def test_what_is_special_in_the_samples(samples):
    def sample(name, discount="9/10"):
        return load(samples / name, discount)

    assert values(sample("cassandra/tiger.95.pomdp", None)) == [200, 200]
    assert set(sample("cassandra/1d.pomdp").successors("goal", "w0").values()) == {Fraction(1, 3)}
    assert sample("prism/rare.nm.tra").successors(0, "tick")["1"] == Fraction(1, 10**13)
    assert list(sample("prism/trafileinit.tra").initial) == [0, 1, 0, 0]
    storm, prism = sample("drn/robot.exact.drn"), sample("prism/robot.prism.exact.tra")
    assert all(
        sorted(values(storm, name)) == sorted(values(prism, name)) for name in ("time", "energy", "move")
    )
    fair = specialise(sample("drn/two_dice.param.drn"), p1="1/2", p2="1/2")
    assert values(fair) == values(sample("drn/two_dice.drn"))
    lake = values(sample("drn/frozenlake_4x4.drn"))
    assert lake == pytest.approx(values(example("frozenlake"), "goal"), abs=1e-14)


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [("two_dice", 0), ("robot.exact", 0), ("frozenlake_4x4", 1e-11), ("maze2_sl0", 1e-6)],
)
def test_storm_reads_and_solves_the_samples_as_we_do(samples, storm, name, tolerance):
    """Storm keeps rounded rows as they are, so there the values agree only as far as the rounding goes."""
    model = load(path := samples / f"drn/{name}.drn", "9/10")
    for reward in model.rewards:
        assert (
            max(abs(a - b) for a, b in zip(values(model, reward), storm(path, reward), strict=True))
            <= tolerance
        )


@pytest.mark.parametrize("name", SIZES)
def test_storm_solves_what_we_write_as_we_do(samples, storm, tmp_path, name):
    model = load(samples / name, "9/10")
    if model.parameters:
        model = specialise(model, dict.fromkeys(model.parameters.names, "1/3"))
    model = model.with_rewards(added={model.states[1]: -2, "on_arrival": {model.states[0]: 3}})
    save(model, tmp_path / "m.drn")
    assert all(storm(tmp_path / "m.drn", reward) == values(model, reward) for reward in model.rewards)


def test_storm_reads_the_parameters_that_we_write(tmp_path):
    stormpy = pytest.importorskip("stormpy")
    row = {"a": "p**2 / (1 + q)", "b": "1 - p**2 / (1 + q)"}
    data = {"parameters": {"p": [0, 1], "q": [0, 1]}, "transitions": {"a": {"go": row}, "b": {}}}
    save(model := load(data | {"rewards": {"r": {"a": "-q/2"}}}, "1/2"), tmp_path / "m.drn")
    assert load(tmp_path / "m.drn", "1/2").successors(0, "go")["0"] == model.successors("a", "go")["a"]
    read = stormpy.build_model_from_drn[stormpy.RationalFunction](str(tmp_path / "m.drn"))
    point = {
        variable: stormpy.RationalFunctionCoefficient("1/2") for variable in read.collect_all_parameters()
    }
    assert [str(step.value.evaluate(point)) for step in read.states[0].actions[0].transitions] == [
        "1/6",
        "5/6",
    ]
