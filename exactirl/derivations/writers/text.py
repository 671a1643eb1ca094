"""Documents for a terminal."""

import re
import shutil
import textwrap
from collections.abc import Iterable

lazy from tabulate import tabulate

from exactirl.derivations import document as d
from exactirl.derivations.notation import PLAIN, unbroken
from exactirl.derivations.writers.base import BaseWriter, atoms, panels, plain_cells, sides, wrapped

WIDEST = 100


class Writer(BaseWriter):
    def __init__(self, width: int | None = None) -> None:
        self.width = max(width or min(shutil.get_terminal_size((WIDEST, 24)).columns, WIDEST), 40)

    def literal(self, text: str) -> str:
        return text

    def _filled(self, part: d.Part, lead: str = "") -> str:
        # Short terms, a number with its decimal, and a result with its number each stay on one line.
        texts = (
            x if isinstance(x, str) or len(str(x)) > 32 else str(x).replace(" ", "\x01") for x in atoms(part)
        )
        text = re.sub(r" ([≈=]) ", "\x01\\1\x01", "".join(map(str, texts)))
        text = re.sub(r"(Definition|Equation|Lemma|Proposition|Section|Theorem) (?=\d)", "\\1\x01", text)
        lines = textwrap.wrap(text, self.width - len(lead), break_on_hyphens=False)
        return lead + f"\n{' ' * len(lead)}".join(lines).replace("\x01", " ")

    def _indented(self, blocks: Iterable[d.Block], by: int, between: str = "\n\n") -> str:
        return textwrap.indent(Writer(self.width - by).blocks(blocks, between), " " * by)

    def _underlined(self, title: d.Part, rule: str) -> str:
        text = self._filled(title)
        return text and f"{text}\n{rule * max(map(len, text.splitlines()))}"

    def document(self, document: d.Document) -> str:
        return "\n\n".join(
            filter(None, [self._underlined(document.title, "="), self.blocks(document.blocks)])
        )

    def heading(self, heading: d.Heading) -> str:
        return self._underlined(heading.parts, "-")

    def paragraph(self, paragraph: d.Paragraph) -> str:
        return self._filled(paragraph.parts)

    def bullets(self, bullets: d.Bullets) -> str:
        return "\n".join(self._filled(item, "- ") for item in bullets.items)

    def formula(self, formula: d.Formula) -> str:
        left, rights = sides(formula.term, PLAIN, self.width - 6)
        left, lines = unbroken(left), []
        for number, right in enumerate(rights):
            first, *more = wrapped(right, self.width - len(left) - 6)
            lines += [(" " * len(left) if number else left) + first]
            lines += [" " * (len(left) + 3) + line for line in more]
        return "\n".join(f"  {line}".rstrip() for line in lines)

    def table(self, table: d.Table) -> str:
        cells = plain_cells(table)
        widths = [max([len(name) + 2, *map(len, column)]) for name, *column in zip(*cells, strict=True)]
        written = []
        for panel in panels(table, widths, self.width, 26):
            header, *rows = (
                [
                    row[c] if len(row[c]) <= width else textwrap.fill(row[c], width - 2)
                    for c, width in panel.items()
                ]
                for row in cells
            )
            written.append(tabulate(rows, header, disable_numparse=True))
        return "\n".join(filter(None, [self._filled(table.caption), "\n\n".join(written), table.left_out]))

    def numbered(self, step: d.Numbered) -> str:
        lead = f"{step.number}. "
        reason = self._filled((step.reason, step.reference and f" [{step.reference}]"), lead)
        body = ""
        previous = None
        for block in step.blocks:
            close = isinstance(block, d.Formula | d.Paragraph) and not isinstance(previous, d.Table | d.Fold)
            body += ("\n" if close else "\n\n") + self._indented(
                [block], len(lead) + 2 * (not isinstance(block, d.Formula))
            )
            previous = block
        return reason + body

    def fold(self, fold: d.Fold) -> str:
        return f"{self._filled(fold.title, '▸ ')}\n\n{self._indented(fold.blocks, 2)}".rstrip()

    def figure(self, figure: d.Figure) -> str:
        return self._filled(("Figure (shown in HTML): ", figure.caption))
