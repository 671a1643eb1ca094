"""Run the examples of the README and the docs, each page in a folder of its own.

A `pycon` block is a doctest. In a `console` block, each `$ exactirl …` line must print what follows it.
A block that starts with the comment `# NAME.EXT`, or whose fence has `title="NAME"`, is saved as that file.
"""

import doctest
import inspect
import pkgutil
import re
import shlex
from pathlib import Path

import pytest

import exactirl
from exactirl.cli import commands
from tests.benchmarks.questions import QUESTIONS, WITHOUT_A_MODEL, Question

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def run_console(text, cli):
    for example in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, _, expected = example.partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        assert program == "exactirl", line
        target = arguments[-1] if arguments[-2:-1] == [">"] else None
        done = cli(*(arguments[:-2] if target else arguments))
        if target:
            Path(target).write_text(done.out, encoding="utf-8")
        messages = re.sub(r"^\[\d+ s\].*\n", "", done.err, flags=re.MULTILINE)
        printed = messages + ("" if target else done.out)
        if expected.strip():
            assert doctest.OutputChecker().check_output(expected, printed, FLAGS), f"{line}\n{printed}"
        else:
            assert done.status == 0, f"{line}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run_and_the_links_lead_somewhere(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, names = page.read_text(encoding="utf-8"), {}
    for language, title, text in BLOCK.findall(source):
        if name := title or "".join(re.findall(r"\A# ([\w-]+\.\w+)$", text, re.MULTILINE)):
            Path(name).write_text(text, encoding="utf-8")
        elif language == "console":
            run_console(text, cli)
        elif language == "pycon":
            test, report = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0), []
            failed = (
                doctest.DocTestRunner(optionflags=FLAGS)
                .run(test, out=report.append, clear_globs=False)
                .failed
            )
            assert not failed, "".join(report)
            names = test.globs
    for target in re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+)", BLOCK.sub("", source)):
        assert (page.parent / target).exists(), target


def test_the_reference_has_every_public_name_and_the_readme_every_page():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in exactirl.__all__ if f"`{name}`" not in reference] == []
    assert all(getattr(exactirl, name).__doc__ for name in exactirl.__all__)
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []


def test_the_survey_times_every_command_and_public_function():
    asked = {each.command.split()[0] for each in (QUESTIONS | WITHOUT_A_MODEL).values() if each.command}
    assert asked == {module.name for module in pkgutil.iter_modules(commands.__path__)}
    called = set(re.findall(r"\be\.(\w+)", inspect.getsource(inspect.getmodule(Question))))
    functions = {name for name in exactirl.__all__ if name.islower()}
    assert functions - called == {"showing"}
