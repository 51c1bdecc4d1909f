"""Errors in the user's input, as data: a message and, where there is one, a place.

>>> print(PcohError("unknown name `y`", Span(Source("a.ppcf", "let x = 1 in\\nx + y"), 17, 18)))
a.ppcf:2:5: unknown name `y`
  x + y
      ^
"""

import re
import unicodedata
from dataclasses import dataclass, field

LINE_END = "\n\r\x85\u2028\u2029"
# How many characters of a long line are shown on each side of the place.
_CONTEXT = 60
_LONGEST_MESSAGE = 2000


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    text: str = field(repr=False)


# There is one for each word and each term, and a frozen class takes three times as long to make.
@dataclass(unsafe_hash=True, slots=True)
class Span:
    """The characters `start` to `end` of a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        text = self.source.text
        return 1 + sum(text.count(end, 0, self.start) for end in LINE_END) - text.count("\r\n", 0, self.start)

    @property
    def column(self) -> int:
        return self.start - max(self.source.text.rfind(end, 0, self.start) for end in LINE_END)

    @property
    def place(self) -> str:
        return f"{harmless(self.source.name)}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        """The line, and under it a caret at the place."""
        text, shown = self.source.text, min(self.column - 1, _CONTEXT)
        before = ("…" if shown < self.column - 1 else "") + text[self.start - shown : self.start]
        after = re.split(f"[{LINE_END}]", text[self.start : self.start + _CONTEXT + 1])[0]
        before, after = harmless(before), harmless(abridged(after, _CONTEXT))
        return f"  {before}{after}\n  {' ' * sum(map(_width, before))}^"


def abridged(text: str, longest: int = 60) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def harmless(text: str) -> str:
    """The text with nothing left in it that a terminal would obey, or could not encode."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


class PcohError(Exception):
    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message, span)
        self.message = message
        self.span = span

    def __str__(self) -> str:
        message = "\n".join(map(harmless, abridged(self.message, _LONGEST_MESSAGE).split("\n")))
        return f"{self.span.place}: {message}\n{self.span.excerpt()}" if self.span else message

    def _render_traceback_(self) -> list[str]:
        """What Jupyter shows in place of a traceback."""
        return str(self).split("\n")
