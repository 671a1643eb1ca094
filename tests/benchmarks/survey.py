"""CPU seconds of every question, with its printed summary, on every family: in Python and from the shell.

    python -m tests.benchmarks.survey [--states 5 100 …] [--limit SECONDS] [--only NAME …] [--each]

NAME is a family, a question, "library" or "shell". A question that passes the limit on a family is not tried
on more states there. The table has the median and the slowest family; `--each` has them all.
"""

import argparse
import contextlib
import math
import multiprocessing
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import exactirl
from tests.benchmarks.families import FAMILIES, fresh, with_relatives
from tests.benchmarks.questions import QUESTIONS, WITHOUT_A_MODEL, symbolic
from tests.benchmarks.timing import show

ENDINGS = {0: "", 2: "refused", 3: "undecided"}
NO_FAMILY = "no model"
ALL = QUESTIONS | WITHOUT_A_MODEL


class Time(NamedTuple):
    seconds: float
    ending: str = ""

    def __str__(self):
        seconds = "over" if self.seconds == math.inf else f"{self.seconds:.2g}"
        return f"{seconds} {self.ending}".strip()


def in_library(question, subject, limit):
    signal.alarm(limit)  # a limit on CPU time would make its clock coarse
    start = time.process_time()
    try:
        answer = question.call(subject)
        str(answer)
        status = getattr(answer, "exit_status", 0)
    except exactirl.ExactIRLError as error:
        status = error.exit_status
    return Time(time.process_time() - start, ENDINGS[status])


def in_shell(question, _, limit):
    line = [sys.executable, "-m", "exactirl", *question.command.split()]
    signal.alarm(0)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    try:
        done = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=limit)
    except subprocess.TimeoutExpired:
        return Time(math.inf)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Time(sum(after[:2]) - sum(before[:2]), ENDINGS[done.returncode])


def measure(how, question, model, limit):
    """Ask in a process of its own, so that it can be stopped and leaves no work on the model."""

    def ask():
        signal.alarm(3 * limit)
        taken = how(question, question.prepare(model), limit)
        if taken.seconds < 0.1:  # mostly the page faults of a new process
            taken = how(question, question.prepare(model and fresh(model)), limit)
        theirs.send(taken)

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=ask)
    process.start()
    process.join()
    assert process.exitcode <= 0, "the question crashed"
    return ours.recv() if ours.poll() else Time(math.inf)


def write_files(model):
    exactirl.save(model, "model.json")
    exactirl.save(symbolic(model), "symbolic.json")


def survey(family, sizes, names, ways, limit):
    """Return the times on one family, by way, question and size."""
    times, over = {}, set()
    for size in sizes[:1] if family == NO_FAMILY else sizes:
        if family == "dense" and size > 5000:  # more transitions than a model may have
            break
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            model, asked = None, WITHOUT_A_MODEL
            if family != NO_FAMILY:
                model, asked = with_relatives(FAMILIES[family](size)), QUESTIONS
                write_files(model)
            for name in (name for name in asked if name in names):
                for way, how in ways.items():
                    if way == "library" or asked[name].command:
                        taken = Time(math.inf) if name in over else measure(how, asked[name], model, limit)
                        times[way, name, size] = taken
                        sys.stderr.write(f"{family}\t{size}\t{name}\t{way}\t{taken}\n")
                        if taken.seconds == math.inf and way == next(iter(ways)):
                            over.add(name)
    return times


def digest(times):
    """The median and the slowest of some times, and how many of them gave no answer."""
    if len(times) < 2:
        return "".join(map(str, times))
    seconds = [taken.seconds for taken in times]
    endings = Counter("over" if taken.seconds == math.inf else taken.ending for taken in times)
    counts = ", ".join(f"{count} {ending}" for ending, count in endings.items() if ending)
    return f"{Time(statistics.median(seconds))} / {Time(max(seconds))}" + f" ({counts})" * bool(counts)


def warm():
    """Imports are not what the library is timed for."""
    model = with_relatives(FAMILIES["banded"](5))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_files(model)
        for question in QUESTIONS.values():
            str(question.call(question.prepare(model)))
    exactirl.solve(FAMILIES["banded"](300))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--states", type=int, nargs="+", default=[5, 100, 1000, 10_000])
    parser.add_argument("--limit", type=int, default=10)
    parser.add_argument("--only", nargs="+", default=[])
    parser.add_argument("--each", action="store_true")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()

    def chosen(names):
        return [name for name in names if name in options.only] or list(names)

    ways = {"library": in_library, "shell": in_shell}
    ways, names, families = (
        {way: ways[way] for way in chosen(ways)},
        chosen(ALL),
        chosen([*FAMILIES, NO_FAMILY]),
    )
    warm()
    one = partial(survey, sizes=options.states, names=names, ways=ways, limit=options.limit)
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        found = dict(zip(families, pool.map(one, families), strict=True))
    cells = defaultdict(dict)
    for family, times in found.items():
        for key, taken in times.items():
            cells[key][family] = taken
    for way in ways:
        asked = [name for name in names if (way, name, options.states[0]) in cells]
        if options.each:
            for size in options.states:
                rows = [[name, *(str(cells[way, name, size].get(f, "")) for f in families)] for name in asked]
                show([f"{way}, {size:,} states", *families], rows)
        rows = [[name, *(digest([*cells[way, name, s].values()]) for s in options.states)] for name in asked]
        show([way, *(f"{size:,} states" for size in options.states)], rows)


if __name__ == "__main__":
    main()
