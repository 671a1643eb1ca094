"""Every result can come back from another process."""

import pickle
import subprocess
import sys

import pytest
from joblib import Parallel, delayed

import exactirl
from exactirl.algebra.numbers.deferred import Deferred
from exactirl.derivations.result import Result
from tests.benchmarks.families import FAMILIES, with_relatives
from tests.benchmarks.questions import QUESTIONS

SLOW_WHEN_LARGE = {"solve, symbolic", "regions", "report", "check 26"}


@pytest.mark.parametrize("states", [4, 52])
def test_every_result_has_the_same_json_after_pickling(states, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exactirl.save(model := with_relatives(FAMILIES["acyclic"](states)), "model.json")
    count = 0
    for name, question in QUESTIONS.items():
        if name.startswith("draw") or (states > 4 and name in SLOW_WHEN_LARGE):
            continue
        if isinstance(result := question.call(question.prepare(model)), Result):
            unread = pickle.dumps(result)
            text, json = str(result), result.to_json()
            for copy in map(pickle.loads, (unread, pickle.dumps(result))):
                assert (type(copy), str(copy), copy.to_json()) == (type(result), text, json), name
            count += 1
    assert count > 25


def test_a_number_that_waits_comes_back_from_a_worker_still_waiting():
    model = with_relatives(FAMILIES["banded"](60))
    [found] = Parallel(n_jobs=2)([delayed(exactirl.distance)(model, "reward", "noisy")])
    assert isinstance(found.number, Deferred) and "exact" not in vars(found.number)
    assert found.value == exactirl.distance(model, "reward", "noisy").value


def test_a_closure_is_pickled_with_the_lazy_imports_that_it_has_not_used():
    program = (
        "lazy from math import isqrt\n"
        "import pickle\n"
        "from exactirl.derivations.pickling import pickled\n"
        "print(pickle.loads(pickled(lambda: isqrt(49)))())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "7\n"
