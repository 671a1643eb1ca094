"""Documents as one HTML page with MathML, which needs no network and no script."""

import re
from html import escape

from exactirl.derivations import document as d
from exactirl.derivations.notation import BREAK, INLINE_MATHML, MATHML
from exactirl.derivations.terms import Term
from exactirl.derivations.writers.base import BaseWriter, data_address, plain, sides

WIDTH = 72

# Every rule is scoped to one class, so that a notebook's own page is left as it is.
STYLE = """
.exactirl { line-height: 1.5; overflow-wrap: anywhere }
.exactirl h1 { font-size: 1.5em; line-height: 1.25 }
.exactirl h2 { font-size: 1.15em; margin: 1.6em 0 .4em }
.exactirl h2.chapter { font-size: 1.4em; margin-top: 2em; border-bottom: 2px solid #888 }
.exactirl details h2 { font-size: 1em }
.exactirl nav a { display: inline-block; margin-right: 1.2em }
.exactirl p { margin: .6em 0 }
.exactirl math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", math; font-size: 1.1em }
.exactirl .scroll { overflow: auto hidden; margin: .6em 0 }
.exactirl .formula { display: grid; grid-template-columns: auto 1fr; align-items: baseline; row-gap: .4em;
  margin: .2em 0; padding: .25em 0 .25em 1em }
.exactirl .formula > div { padding-left: 1.5em; text-indent: -1.5em }
.exactirl .formula math { math-style: normal; text-indent: 0; margin: .1em 0 }
.exactirl .step { display: grid; grid-template-columns: 2.4em minmax(0, 1fr); align-items: baseline }
.exactirl cite, .exactirl .note, .exactirl figcaption { opacity: .7 }
.exactirl cite { display: inline-block }
.exactirl table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: break-word }
.exactirl th, .exactirl td { text-align: left; padding: .2em 1.4em .2em 0; border-bottom: 1px solid #8884 }
.exactirl td { max-width: 26em }
.exactirl th { border-bottom-color: #888 }
.exactirl details { margin: .8em 0; padding-left: 1em; border-left: 3px solid #8885 }
.exactirl summary { cursor: pointer; font-weight: bold }
.exactirl figure { margin: 1em 0 }
.exactirl figcaption { font-size: .9em }
.exactirl img { max-width: 100%; background: white }
@media print {
  .exactirl nav { display: none }
  .exactirl .scroll { overflow: visible }
  .exactirl :is(h2, summary) { break-after: avoid }
  .exactirl :is(tr, figure, .formula) { break-inside: avoid }
  /* Paper cannot be unfolded. A report's reader may choose what to print, by opening it. */
  .exactirl:not(:has(> nav ~ details[open])) details::details-content,
  .exactirl details details::details-content { content-visibility: visible }
  .exactirl:has(> nav ~ details[open]) > details:not([open]) { display: none }
}
"""
PAGE_STYLE = "body { font-family: system-ui, sans-serif; max-width: 54em; margin: 2em auto; padding: 0 1em }"


def _mathematics(written: str) -> str:
    # Browsers do not break lines inside <math>, so each piece is an element of its own.
    return "<wbr>".join(f"<math>{piece}</math>" for piece in written.split(BREAK) if piece)


def _anchor(heading: d.Heading) -> str:
    return re.sub(r"\W+", "-", plain(heading.parts).lower())


class Writer(BaseWriter):
    def literal(self, text: str) -> str:
        return escape(text).replace("≈ ", "≈&nbsp;")

    def term(self, term: Term) -> str:
        return _mathematics(term.write(INLINE_MATHML))

    def _tagged(self, tag: str, part: d.Part) -> str:
        text = self.inline(part)
        return text and f"<{tag}>{text}</{tag.split()[0]}>"

    def page(self, document: d.Document) -> str:
        body = self.document(document)
        return (
            '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f"<title>{escape(plain(document.title)) or 'exactirl'}</title>\n"
            f"<style>{PAGE_STYLE}</style>\n</head>\n<body>\n{body}\n{self.source(body)}</body>\n</html>"
        )

    def document(self, document: d.Document) -> str:
        # The two class names keep a notebook's MathJax away from dollar signs in names.
        return (
            f'<div class="exactirl tex2jax_ignore mathjax_ignore">\n<style>{STYLE}</style>\n'
            f"{self._tagged('h1', document.title)}{self._contents(document)}\n"
            f"{self.blocks(document.blocks)}\n</div>"
        )

    def _contents(self, document: d.Document) -> str:
        chapters = (each for each in document.blocks if isinstance(each, d.Heading) and each.chapter)
        links = " ".join(f'<a href="#{_anchor(each)}">{self.inline(each.parts)}</a>' for each in chapters)
        return links and f"<nav>{links}</nav>"

    def heading(self, heading: d.Heading) -> str:
        return self._tagged(
            f'h2 class="chapter" id="{_anchor(heading)}"' if heading.chapter else "h2", heading.parts
        )

    def paragraph(self, paragraph: d.Paragraph) -> str:
        return self._tagged("p", paragraph.parts)

    def bullets(self, bullets: d.Bullets) -> str:
        return f"<ul>{''.join(self._tagged('li', item) for item in bullets.items)}</ul>"

    def formula(self, formula: d.Formula) -> str:
        left, rights = sides(formula.term, MATHML, WIDTH)
        rows = (
            f"<span>{'' if number else _mathematics(left)}</span><div>{_mathematics(right)}</div>"
            for number, right in enumerate(rights)
        )
        return f'<div class="scroll formula">{"".join(rows)}</div>'

    def table(self, table: d.Table) -> str:
        header = "".join(f"<th>{self.inline(cell)}</th>" for cell in table.header)
        rows = "\n".join(
            f"<tr>{''.join(f'<td>{self.inline(c, True)}</td>' for c in row)}</tr>" for row in table.rows
        )
        return (
            f'{self._tagged("p", table.caption)}<div class="scroll"><table>\n'
            f"<thead><tr>{header}</tr></thead>\n<tbody>\n{rows}\n</tbody></table></div>"
        ) + self._tagged('p class="note"', table.left_out)

    def numbered(self, step: d.Numbered) -> str:
        reference = self._tagged("cite", step.reference and f"({step.reference})")
        reason = f"<p>{self.inline(step.reason)} {reference}</p>"
        return f'<div class="step"><b>{step.number}.</b><div>{reason}\n{self.blocks(step.blocks)}</div></div>'

    def fold(self, fold: d.Fold) -> str:
        return f"<details>{self._tagged('summary', fold.title)}\n{self.blocks(fold.blocks)}\n</details>"

    def figure(self, figure: d.Figure) -> str:
        image = f'<img alt="{escape(plain(figure.caption))}" src="{data_address(figure)}">'
        return f"<figure>{image}{self._tagged('figcaption', figure.caption)}</figure>"
