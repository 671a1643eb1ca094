import html
import itertools
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import sympy
from flint import fmpq

from exactirl.derivations.derivation import Derivation
from exactirl.derivations.document import (
    FORMATS,
    Bullets,
    Document,
    Figure,
    Fold,
    Heading,
    Paragraph,
    Table,
    showing,
)
from exactirl.derivations.statements import eq, worked
from exactirl.derivations.terms import matrix, max_over, sqrt, sum_over, sym, total, vector
from exactirl.errors import InputError
from tests.derivations.reader import NAMES, needs_latex, typeset

AWKWARD = ["é中ß🙂", "\x1b[2J\n\u202e\x00", "w" * 150, "", "^^5cinput", "\u0301"]


def sampler(names):
    value = sym("V", sub=1, sup="π", values=lambda name: fmpq(len(name), 7))
    gamma, p = sympy.symbols("gamma p_1")
    proof = Derivation("γ Φ τ π ψ μ₀ R₁ s′ − ≤ ≡ ⪯ ⊙ √")
    proof.section(*names[:3])
    proof.step(
        "A long sum.", worked(sym("x"), total(fmpq(1, 3) * value(n) for n in names[:12])), reference="a_b%"
    )
    proof.each("Every name.", names[-6:], lambda name: worked(2 * value(name)))
    proof.step("Operators.", eq(sym("y"), max_over("a", sum_over(("s′", "t"), sqrt(sym("s′") ** 2 / 3)))))
    proof.step("Wide things.", eq(sym("z"), sympy.expand((1 + gamma + p) ** 6) / (1 - gamma)))
    proof.add(
        Derivation("Nested", [worked(matrix([[fmpq(i, 7) for i in range(30)]] * 3) * vector(range(30)))])
    )
    proof.add(
        Table(["name", value(sym("s"))], [(name, fmpq(3**99, 7**40)) for name in names], caption=names[0])
    )
    proof.add(Table(["W", "n"], [("WWWWMMMM", "中文中文")] * 20))
    proof.add(Table([f"column {i}" for i in range(14)], [[fmpq(100 * i, 19) for i in range(14)]]))
    proof.add(
        Bullets(names), *map(Paragraph, names), Figure("<svg xmlns='http://www.w3.org/2000/svg'/>", names[0])
    )
    return proof


def test_a_lazy_table_is_read_only_as_far_as_it_is_shown():
    numbers = itertools.count()
    text = str(Document("", [Table(["n"], ([n] for n in numbers), total=100_000)]))
    assert next(numbers) == 40
    assert "99,960 more rows" in text


def test_showing_lifts_the_limit():
    with showing():
        assert len(Table(["n"], zip(range(99))).rows) == 99
    assert Table(["n"], zip(range(41))).left_out.startswith("… and 1 more row ")


def test_an_unknown_format_is_bad_input():
    with pytest.raises(InputError, match="latex"):
        Document("", []).render("latx")


@pytest.mark.parametrize("format", FORMATS)
def test_no_control_character_gets_through(format):
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", sampler(AWKWARD).render(format))


@pytest.mark.parametrize("columns", [60, 100])
def test_text_fits_the_terminal(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    assert max(map(len, sampler(NAMES + AWKWARD).render().splitlines())) <= columns


def test_names_stay_text_in_markdown():
    parser = pytest.importorskip("markdown_it").MarkdownIt("commonmark").enable("table")
    for name in NAMES:
        document = Document("", [Paragraph(name), Table(["n"], [[name]]), Paragraph("x ", sym("V")(name))])
        page = parser.render(document.render("markdown"))
        assert [html.unescape(x) for x in re.findall("<(?:p|td)>([^<]*)</", page)] == [
            name,
            name,
            f"x V({name})",
        ]


def test_names_stay_text_in_html():
    page = sampler(NAMES).render("html")
    assert not re.search(r"<script|<link|https?:", page)
    formulas = [ElementTree.fromstring(found) for found in re.findall("<math>.*?</math>", page)]
    assert set(NAMES) <= {
        node.text.replace("\xa0", " ") for formula in formulas for node in formula.iter("mtext")
    }


@needs_latex
@pytest.mark.parametrize("format", ["latex", "latex-fragment"])
def test_latex_compiles_and_fits_the_page(format, tmp_path):
    source = sampler(NAMES + AWKWARD).render(format)
    if format == "latex-fragment":
        packages = source.splitlines()[0].removeprefix("% Needs ")
        source = f"\\documentclass{{article}}{packages}\\begin{{document}}\n{source}\n\\end{{document}}"
    text = typeset(source, tmp_path)
    assert all(name in text for name in ("<script>", r"\input{x}", "a|b", "$x$", "U+4E2D", "γ", "Φ", "≤"))


def browse(html, folder, action):
    (folder / "a.html").write_text(html, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --window-size=800,600"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        "chromium",
        *flags.split(),
        action,
        f"--user-data-dir={folder / 'profile'}",
        (folder / "a.html").as_uri(),
    ]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout


@pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("pdftotext")), reason="needs chromium and pdftotext"
)
@pytest.mark.parametrize(("opened", "printed"), [(0, ["outer", "inner", "other"]), (1, ["outer", "inner"])])
def test_folds_are_printed_open(opened, printed, tmp_path):
    first = Fold("First", [Paragraph("outer"), Fold("Nested", [Paragraph("inner")])])
    page = Document("", [Heading("Chapter", chapter=True), first, Fold("Second", [Paragraph("other")])])
    html = page.render("html").replace("<details>", "<details open>", opened)
    browse(html, tmp_path, f"--print-to-pdf={tmp_path / 'a.pdf'}")
    text = subprocess.check_output(["pdftotext", tmp_path / "a.pdf", "-"], encoding="utf-8")
    assert [word for word in ("outer", "inner", "other") if word in text.split()] == printed


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_html_fits_the_window(tmp_path):
    measure = """<script>document.querySelectorAll("details").forEach(d => d.open = true);
        document.title = "wide:" + [document.documentElement, ...document.querySelectorAll(".formula")]
        .filter(e => e.scrollWidth > e.clientWidth + 1).length</script>"""
    assert "<title>wide:0</title>" in browse(
        sampler(NAMES + AWKWARD).render("html") + measure, tmp_path, "--dump-dom"
    )


@pytest.mark.parametrize("format", ["latex", "latex-fragment", "html"])
def test_a_page_names_the_paper_if_it_cites_it(format):
    proof = Derivation("Doubling")
    proof.step("Put in x.", worked(2 * sym("x", value=3)))
    assert "Skalse" not in proof.render(format)
    proof.step("So the order is kept.", reference="Theorem 26")
    assert proof.render(format).count("Skalse and Abate") == 1
