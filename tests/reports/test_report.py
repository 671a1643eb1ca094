from html.parser import HTMLParser

import pytest

import exactirl
from exactirl.reports import report as reporting
from exactirl.reports.report import report
from proofs_checks.claims import check
from tests.reports.models import AWKWARD, INVEST


class Page(HTMLParser):
    """A page as a browser parses it. It may hold no script, and point only into itself."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)
        anchors = {f"#{attributes.get('id')}" for _, attributes in self.tags}
        for tag, attributes in self.tags:
            assert tag not in ("script", "link", "iframe")
            assert attributes.get("src", "data:").startswith("data:")
            assert "href" not in attributes or attributes["href"] in anchors
        self.chapters = [attributes["id"] for _, attributes in self.tags if "id" in attributes]
        self.pictures = [attributes["alt"] for tag, attributes in self.tags if tag == "img"]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_a_small_model_gets_everything_and_its_names_stay_text():
    page = Page(report(exactirl.load(AWKWARD), "$\\frac{$", "--></svg><script>", title="<script>").html())
    assert page.chapters == [
        "the-model",
        "solutions",
        "comparison-of-the-rewards",
        "ambiguity",
        "the-lattice",
    ]
    assert [alt.split()[1] for alt in page.pictures] == [
        "MDP",
        "reward",
        "reward",
        "distance",
        "measures,",
        "objects,",
    ]
    assert page.text.count("Derivation: ") == 8
    assert "Optimal values under the reward --></svg><script>" in page.text
    assert "Left out" not in page.text


def test_a_model_with_a_parameter():
    page = Page(html := report(exactirl.load(INVEST), "pay").html())
    assert "<msqrt>" in html and "sqrt(" not in page.text
    assert any("against g" in alt for alt in page.pictures)
    assert "comparison-of-the-rewards" not in page.chapters


def test_the_command_on_a_model_with_no_reward(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.yaml").write_text(source := "discount: 1/2\ntransitions: {a: {x: a}}")
    assert cli("report", "m.yaml", "--json").json == {"written": "report.html"}
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert page.chapters == ["the-model", "ambiguity", "the-lattice"]
    assert cli("report", "m.yaml", "m.yaml").status == 2
    assert (tmp_path / "m.yaml").read_text() == source


@pytest.mark.parametrize(("large", "said"), [(10, "Past 10 states"), (100, "only the main objects")])
def test_a_larger_model_is_abridged_and_says_so(monkeypatch, large, said):
    monkeypatch.setattr(reporting, "SMALL", 5)
    monkeypatch.setattr(reporting, "LARGE", large)
    page = Page(report(exactirl.example("random", states=20), "first", "shaped").html())
    assert said in page.text
    assert "The rewards order all policies alike" in page.text
    assert ("Derivation: " in page.text) == (large == 100)


def test_the_page_for_check(cli, tmp_path):
    assert cli("check", "17", "83", "--report", tmp_path / "paper.html").status == 0
    findings, page = check("17", "83"), Page((tmp_path / "paper.html").read_text(encoding="utf-8"))
    assert page.chapters[0] == "verdicts"
    for finding in findings:
        assert finding.claim.statement in page.text
    assert findings[83].reason[1:] in page.text.partition("What does not hold as printed")[2]
