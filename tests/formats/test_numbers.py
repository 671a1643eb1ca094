"""The rule for numbers, against a plain statement of it in Fractions."""

import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from exactirl import InputError, LimitError, compare, distance, load, solve
from exactirl.algebra.indices import starts_of
from exactirl.algebra.scalars import public
from exactirl.mdp.reading.numbers import Reader, read_scalar


def plain(vector):
    return [public(entry) for entry in vector]


def settled(*rows):
    reader = Reader()
    entries = reader.numbers([chance for row in rows for chance in row], str)
    return plain(reader.settle(entries, starts_of(list(map(len, rows))), str)), reader.notes()


def loops(*rewards, discount="9/10"):
    """One state, with a loop for each entry of a reward."""
    return load(
        {
            "discount": discount,
            "transitions": {"s": dict.fromkeys(range(len(rewards[0])), "s")},
            "rewards": {f"R{k + 1}": {"s": dict(enumerate(paid))} for k, paid in enumerate(rewards)},
        }
    )


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("90%", "9/10"),
        ("−1.5e-3", "-3/2000"),
        (" 1 / -3 ", "-1/3"),
        (".5", "1/2"),
        ("1.", "1"),
        ("0.33333333333333337", "0.33333333333333337"),
        (0.33333333333333337, "1/3"),
        (0.09999999999999998, "1/10"),
        (0.0033333333333333335, "1/300"),
        (1e-13, "1e-13"),
        (0.9999999999999, "0.9999999999999"),
        (np.pi, "3.141592653589793"),
        (1.7976931348623157e308, "1.7976931348623157e308"),
        (5e-324, "5e-324"),
        (np.float32(0.1), "1/10"),
        (np.float32(1 / 3), "1/3"),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (Decimal("1E+3"), 1000),
    ],
)
def test_what_a_number_stands_for(given, meant):
    assert public(read_scalar(given)) == Fraction(meant)


@pytest.mark.parametrize(
    "given", ["", "1,5", "1_000", "0x10", "nan", "1/0", "1/2/3", "1 2", "٣", float("inf"), 1j, None, [1]]
)
def test_what_is_no_number(given):
    with pytest.raises(InputError):
        read_scalar(given)


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.float16, np.longdouble])
def test_an_array_is_read_as_its_entries_are(kind):
    draw = np.random.default_rng(0)
    bottoms = (10 ** draw.uniform(0, 6.2, 1500)).astype(int)
    short = (draw.integers(-3 * bottoms, 3 * bottoms) / bottoms).astype(kind)
    nudged = short + draw.integers(-10, 11, len(short)).astype(kind) * np.spacing(short)
    wide = draw.normal(size=500) * 10.0 ** draw.integers(-30, 30 if kind != np.float16 else 3, 500)
    values = np.concatenate([short, nudged, wide.astype(kind), np.array([0, -0.0, 100, 1e4], kind)])
    bulk, single = Reader(), Reader()
    assert list(bulk.floats(values)) == list(map(single.number, values))
    assert bulk.notes() == single.notes()


def test_a_mixed_list_is_read_as_its_entries_are():
    draw = np.random.default_rng(0)
    floats = draw.integers(0, 2**64, 300, dtype=np.uint64).view(float)
    values = [
        *floats[np.isfinite(floats)].tolist(),
        2.0**62,
        2**62,
        0.1,
        np.float32(0.1),
        float(np.float32(0.1)),
    ]
    for k in range(1, 40):
        values += [k**k, Fraction(k, 7), f"{k}/9", f"-{k}.5e-{k}", f"{k}%", Decimal(k), np.int8(k)]
    values = [values[k] for k in draw.permutation(len(values))]
    assert list(Reader().numbers(values, str)) == list(map(read_scalar, values))


def test_a_column_of_text_is_read_as_fractions_read_it():
    draw, texts = random.Random(0), []

    def digits():
        return "".join(draw.choices("0123456789", k=draw.choice([1, 1, 2, 17, 19, 40, 700])))

    for _ in range(600):
        mantissa = draw.choice([digits(), f"{digits()}.", f".{digits()}", f"{digits()}.{digits()}"])
        exponent = draw.choice(["", "", f"e{draw.randint(-30, 30)}", f"E+{draw.randint(0, 1200):04}"])
        texts.append(
            (draw.choice(["", "-", "+"]) + mantissa + exponent, draw.choice(["", "", f"{digits()}7"]))
        )
    texts = draw.choices(texts, k=900)
    read = Reader().numbers([f"{top}/{bottom}" if bottom else top for top, bottom in texts], str)
    assert plain(read) == [Fraction(top) / int(bottom or 1) for top, bottom in texts]


@pytest.mark.parametrize("wrong", ["1/0", "1/00", "1,5", "1e", "1/2/3", "1.2.3", "", "-", "1_0", "٣", "1\n2"])
def test_a_long_column_names_its_first_wrong_number(wrong):
    texts = [f"{k}.5" for k in range(100)]
    texts[70] = texts[90] = wrong
    with pytest.raises(InputError, match=r"^70: "):
        Reader().numbers(texts, str)


def test_one_long_denominator_does_not_lengthen_the_other_numbers():
    read = Reader().numbers(["0.5"] * 1000 + ["1e-99999"], str)
    assert read.tops[0].bit_length() < 64 and public(read.sum()) == 500 + Fraction(1, 10**99999)


def by_the_rule(row):
    """The rule for one row of decimals, with no float and no shortcut."""
    chances = list(map(Fraction, row))
    if not (miss := abs(sum(chances) - 1)):
        return chances
    short = []
    for chance, form in zip(chances, (Decimal(text).normalize().as_tuple() for text in row), strict=True):
        tolerance = max(Fraction(10) ** form.exponent, miss) * Fraction(101, 100)
        most = min(10**6, int((5 * tolerance) ** -0.5))
        near = chance.limit_denominator(max(most, 1))
        short.append(near if len(form.digits) >= 4 and near and abs(near - chance) < tolerance else chance)
    return short if sum(short) == 1 else [chance / sum(chances) for chance in chances]


def test_rounded_rows_follow_the_rule():
    draw, rows = np.random.default_rng(1), []
    for _ in range(1000):
        weights = draw.integers(1, draw.choice([4, 30, 1000, 10**9]), draw.integers(2, 6))
        digits = draw.choice([5, 6, 8, 10, 13, 16, 17])
        rows.append([f"{chance:.{digits}g}" for chance in weights / weights.sum()])
    read, notes = settled(*rows)
    assert read == [chance for row in rows for chance in by_the_rule(row)]
    assert len(notes) == 2


def test_the_note_bounds_every_change():
    rows = np.random.default_rng(2).dirichlet([1] * 4, 300).astype(np.float32).astype(str).tolist()
    read, notes = settled(*rows)
    moved = max(abs(new - Fraction(old)) for new, old in zip(read, np.ravel(rows), strict=True))
    assert 0 < moved <= max(Fraction(note.split()[-1].rstrip(".")) for note in notes) < 1e-6


@pytest.mark.parametrize(
    ("row", "meant"),
    [
        ([0.06, 0.94], ["3/50", "47/50"]),
        (["0.333333"] * 3, ["1/3"] * 3),
        (["0.07692307692"] * 13, ["1/13"] * 13),
        (["0.333333", "0.333333", "0.333334"], ["0.333333", "0.333333", "0.333334"]),
        (["1e-13", "0.9999999999999"], ["1e-13", "0.9999999999999"]),
        (["0.5", "0.5", "1e-20"], [Fraction(k, 10**20 + 1) for k in (5 * 10**19, 5 * 10**19, 1)]),
        (["0.9999"], [1]),
    ],
)
def test_what_a_row_stands_for(row, meant):
    assert settled(row)[0] == list(map(Fraction, meant))


def test_a_row_that_is_no_distribution_is_refused_with_its_sum():
    row = dict(enumerate([0.775, 0.075, 0.075, 0.075, 0.075]))
    with pytest.raises(InputError, match="state '0', action 'go': the probabilities sum to 43/40"):
        load({"discount": 0.9, "transitions": {0: {"go": row}, 1: {}, 2: {}, 3: {}, 4: {}}})
    with pytest.raises(InputError, match=r"sum to .*0\.99989"):
        settled(["0.99989"])


def test_two_loops_that_pay_alike_are_both_optimal():
    solution = solve(loops([1, 1]))
    assert (solution.values["s"], solution.optimal_actions["s"]) == (10, ["0", "1"])


def test_the_zero_reward_is_as_trivial_as_a_constant():
    model = loops([0, 0], [5, 5])
    assert solve(model, "R1").values["s"] == 0
    assert distance(model, "R1", "R2").to_json()["exact"] == "0"


def test_floats_that_are_a_multiple_are_found_to_be():
    model = loops([2, 3, 5], [0.3 * 2, 0.3 * 3, 0.3 * 5])
    assert compare(model, "R1", "R2").scale == Fraction(3, 10)
    assert distance(model, "R1", "R2").to_json()["exact"] == "0"


def test_a_numpy_integer_does_not_overflow():
    assert solve(loops([np.int64(2**62)], discount="3/4")).values["s"] == 2**64
    assert solve(load((np.ones((1, 1, 1)), np.array([2**62])), 0.75)).values["0"] == 2**64


def test_a_float_discount_just_under_one_is_not_one():
    assert loops([1], discount=1 - 2**-53).discount == Fraction("0.9999999999999999")


def test_long_numbers_are_read_whole_up_to_the_limit():
    assert public(read_scalar("9" * 100_000)) + 1 == 10**100_000 == public(read_scalar("1e100000"))
    for text in ("1" * 1_000_001, "1e100001", "1e-" + "9" * 5000):
        with pytest.raises(LimitError):
            read_scalar(text)
