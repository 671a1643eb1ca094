"""Documents as LaTeX, in ASCII, for pdflatex with the packages that every installation has."""

import re

from exactirl.derivations import characters
from exactirl.derivations import document as d
from exactirl.derivations.notation import BREAK, INLINE_TEX, TEX, unbroken
from exactirl.derivations.terms import Term
from exactirl.derivations.writers.base import BaseWriter, panels, plain_cells, sides

PACKAGES = r"\usepackage{amsmath,amssymb,array,booktabs,longtable}"
WIDTH = 76
TABLE_WIDTH = 84


def _breakable(written: str) -> str:
    return written.replace(BREAK, r"\allowbreak ")


def _width(text: str) -> int:
    """Estimate the width of typeset text, in digits."""
    wide = sum(
        character.isupper() or character in "mw%&#@+=<>" or not character.isascii() for character in text
    )
    return len(text) + wide + 6 * characters.latex(text).count("[U+")


class Writer(BaseWriter):
    def literal(self, text: str) -> str:
        return "$-$".join(map(characters.latex, re.split(r"(?<![\w-])-(?=\d)", text.replace("≈ ", "≈\xa0"))))

    def term(self, term: Term) -> str:
        return f"${_breakable(term.write(INLINE_TEX))}$"

    def page(self, document: d.Document) -> str:
        preamble = [r"\documentclass[11pt]{article}", r"\usepackage[a4paper,margin=24mm]{geometry}", PACKAGES]
        return "\n".join([*preamble, r"\begin{document}", self._body(document), r"\end{document}"])

    def document(self, document: d.Document) -> str:
        return f"% Needs {PACKAGES}\n{self._body(document)}"

    def _body(self, document: d.Document) -> str:
        title, blocks = self.inline(document.title), self.blocks(document.blocks)
        return "\n".join(
            [
                r"\begingroup\raggedright\setlength{\parskip}{5pt plus 1pt}\lineskiplimit=2pt\lineskip=4pt",
                r"\binoppenalty=10000 \relpenalty=10000",
                title and rf"\section*{{\boldmath {title}}}",
                f"{blocks}\n\n{self.source(title + blocks)}".rstrip(),
                r"\par\endgroup",
            ]
        )

    def heading(self, heading: d.Heading) -> str:
        return rf"\subsection*{{\boldmath {self.inline(heading.parts)}}}"

    def paragraph(self, paragraph: d.Paragraph) -> str:
        return self.inline(paragraph.parts)

    def bullets(self, bullets: d.Bullets) -> str:
        return "\n".join(self._hanging(r"$\bullet$", self.inline(item)) for item in bullets.items)

    @staticmethod
    def _hanging(label: str, body: str) -> str:
        # Not a list environment: those nest only six deep, and a long table ignores their margin.
        return rf"{{\advance\leftskip 2em\noindent\llap{{{label}\enspace}}{body}\par}}"

    def formula(self, formula: d.Formula) -> str:
        left, rights = sides(formula.term, TEX, WIDTH)
        left, lines = unbroken(left), []
        for number, right in enumerate(rights):
            lead = rf"\hphantom{{{left}}}" if number else left
            body = _breakable(right.removeprefix(BREAK))
            lines.append(rf"\hangindent=6em\noindent\quad$\displaystyle {lead}{body}$\par")
        return "\n\\nopagebreak[2]".join(lines)

    def table(self, table: d.Table) -> str:
        widths = [max(map(_width, column)) + 1 for column in zip(*plain_cells(table), strict=True)]
        written = [self.inline(table.caption) + r"\par\nopagebreak"] if table.caption else []
        for panel in panels(table, widths, TABLE_WIDTH, 32):
            header, *rows = (
                " & ".join(self.inline(row[column], True) for column in panel) + r" \\"
                for row in (table.header, *table.rows)
            )
            top, whole = rf"\toprule {header} \midrule", sum(panel.values())
            narrow = whole + 2 * len(panel) <= TABLE_WIDTH * 3 // 4
            if narrow and len(rows) <= 16:
                lines = [rf"\noindent\begin{{tabular}}{{@{{}}{'l' * len(panel)}@{{}}}}", top, *rows]
                lines.append(r"\bottomrule\end{tabular}\par\smallskip")
            else:
                # Fixed widths, since a long table with natural ones is right only after a second run.
                room = f"{whole / 2}em" if narrow else rf"\linewidth-\leftskip-{2 * len(panel) - 2}\tabcolsep"
                columns = "".join(
                    rf">{{\raggedright\arraybackslash}}p{{\dimexpr\room*{width}/{whole}\relax}}"
                    for width in panel.values()
                )
                lines = [
                    rf"\edef\room{{\the\dimexpr{room}\relax}}",
                    r"\LTleft=\leftskip\leftskip=0pt\LTpre=6pt\LTpost=8pt",
                    rf"\begin{{longtable}}{{@{{}}{columns}@{{}}}}",
                    top + r"\endhead\bottomrule\endfoot",
                    *rows,
                    r"\end{longtable}",
                ]
            written += [r"{\small\renewcommand{\arraystretch}{1.2}", *lines, "}"]
        return "\n".join([*written, self.literal(table.left_out)])

    def numbered(self, step: d.Numbered) -> str:
        reference = step.reference and rf" \textit{{({self.inline(step.reference)})}}"
        body = f"{self.inline(step.reason)}{reference}\\par\\nopagebreak\n{self.blocks(step.blocks)}"
        return "\\smallskip\n" + self._hanging(rf"\textbf{{{step.number}.}}", body)

    def fold(self, fold: d.Fold) -> str:
        title = rf"\textbf{{\boldmath {self.inline(fold.title)}}}\par\nopagebreak"
        body = self._hanging(r"$\triangleright$", f"{title}\n{self.blocks(fold.blocks)}")
        return rf"\medskip{body}\medskip"

    def figure(self, figure: d.Figure) -> str:
        return self.inline(("Figure (shown in HTML): ", figure.caption))
