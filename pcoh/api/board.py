"""A report in numbered sections of prose and formulas, as on a board."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from pcoh.algebra.numbers import Number, to_latex, to_text
from pcoh.algebra.typeset import shortened, to_html
from pcoh.api.report import FEW_ROWS, Formula, Report
from pcoh.errors import harmless
from pcoh.markup import html_formula, html_math, html_output, html_remark, html_text, latex_words

_WIDTH, _TEX_WIDTH = 100, 72


@dataclass(frozen=True)
class Line:
    """A formula on a line of its own, with a remark beside it."""

    formula: Formula
    remark: str = ""
    depth: int = 1


type Paragraph = str | Line


def formula(*parts: str | Formula) -> Formula:
    pieces = [Formula(part, latex_words(part), html_text(part)) if isinstance(part, str) else part for part in parts]
    return Formula(*("".join(getattr(piece, form) for piece in pieces) for form in ("text", "latex", "html")))


def number(value: Number) -> Formula:
    short = shortened(value)
    return formula(short) if short else Formula(to_text(value), to_latex(value), to_html(value))


def joined(parts: Sequence[Formula], separator: str) -> Formula:
    return formula(*[piece for part in parts for piece in (separator, part)][1:])


def listed(words: Sequence[str], last: str, most: int = 8) -> str:
    """`a, b or c`."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


@dataclass(frozen=True)
class Board(Report):
    """It is written short, so there is nothing left to abridge."""

    sections: Sequence[tuple[str, Sequence[Paragraph]]] = ()

    def abridged(self, most: int = FEW_ROWS) -> Board:
        return self

    def text(self, whole: bool = True) -> str:
        lines = [self.heading, *self.notes]
        for count, (title, paragraphs) in enumerate(self.sections, 1):
            lines += ["", f"{count}. {title}"]
            for each in paragraphs:
                if isinstance(each, str):
                    lines += _wrapped(each, _WIDTH)
                    continue
                indent = "    " * each.depth
                line = f"{indent}{each.formula.text}    {each.remark}".rstrip()
                below = (f"{indent}    {part}" for part in _wrapped(each.remark, _WIDTH - len(indent) - 4))
                lines += [line] if len(line) <= _WIDTH else [indent + each.formula.text, *below]
        return "\n".join(map(harmless, lines))

    def latex(self, whole: bool = True) -> str:
        """An array for math mode, which needs amsmath and amssymb."""
        # The braces keep a line that starts with a bracket from being read as an option.
        rows = " \\\\[2pt]\n".join("{}" + line for line in self._latex_lines())
        return "\\begin{array}{l}\n" + rows + "\n\\end{array}"

    def latex_paragraphs(self) -> str:
        """The same for the body of a document. Unlike an array, it can run over several pages."""
        return "\n".join(rf"\noindent\({line}\)\par\smallskip" if line else r"\medskip" for line in self._latex_lines())

    def _latex_lines(self) -> list[str]:
        lines = [self.heading_latex, *(latex_words(line) for note in self.notes for line in _wrapped(note, _TEX_WIDTH))]
        for count, (title, paragraphs) in enumerate(self.sections, 1):
            lines += ["", rf"\textbf{{{count}. {title}}}"]
            for each in paragraphs:
                if isinstance(each, str):
                    lines += map(latex_words, _wrapped(each, _TEX_WIDTH))
                else:
                    indent, remark = r"\qquad " * each.depth, _wrapped(each.remark, _TEX_WIDTH - 20)
                    fits = len(each.formula.text) + len(each.remark) <= _TEX_WIDTH and len(remark) == 1
                    first, *rest = remark if fits else ["", *remark]
                    lines.append(rf"{indent}{each.formula.latex} \qquad {latex_words(first)}")
                    lines += (rf"{indent}\qquad\qquad {latex_words(line)}" for line in rest)
        return lines

    def html(self) -> str:
        lines = [html_formula(self.heading), *map(html_remark, self.notes)]
        for count, (title, paragraphs) in enumerate(self.sections, 1):
            lines.append(f'<div style="margin-top:0.8em"><b>{count}. {html_text(title)}</b></div>')
            lines += (
                html_text(each)
                if isinstance(each, str)
                else f'<div style="margin-left:{2 * each.depth}em">{html_math(each.formula.html)}'
                f" &emsp; {html_remark(each.remark)}</div>"
                for each in paragraphs
            )
        return html_output(*lines)


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_on_hyphens=False, break_long_words=False)
