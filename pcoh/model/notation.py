"""Reading web points.

    point ::= atom | atom -> point
    atom  ::= number | end..end | true | false | (point, …) | [point, …] | Name | Name(point, …) | inl atom | inr atom

>>> read_point("[[1] → 2, [0] -> 1] -> (inl (), 0.25, -oo..1)")
[[0] -> 1, [1] -> 2] -> (inl(()), (1/4, -oo..1))
"""

import re
from typing import NoReturn

from flint import fmpq, fmpz

from pcoh.errors import PcohError, Source, Span
from pcoh.model.points import Arrow, Constructed, Interval, Multiset, Point
from pcoh.trampoline import Recursion, run

_DECIMAL = r"[0-9]+(?:\.[0-9]+)?"
_NUMBER = rf"[-−]?{_DECIMAL}(?:\s*/\s*{_DECIMAL})?"
_END = rf"(?:{_NUMBER}|[-−+]?(?:oo|∞))"
_TOKEN = re.compile(
    rf"(?P<interval>{_END}\s*\.\.\s*{_END})|(?P<number>{_NUMBER})|(?P<arrow>->|→|⊸)|(?P<name>[^\W\d][\w']*)|\S|\Z"
)


def read_point(text: str) -> Point:
    reader = _Reader(text)
    point: Point = run(reader.point())
    if reader.next[0]:
        reader.fail("expected the end of the point")
    return point


class _Reader:
    def __init__(self, text: str) -> None:
        self.tokens = _TOKEN.finditer(text)
        self.next = next(self.tokens)

    def fail(self, message: str) -> NoReturn:
        raise PcohError(f"not a web point: {message}", Span(Source("<point>", self.next.string), *self.next.span()))

    def advance(self) -> None:
        self.next = next(self.tokens)

    def takes(self, text: str) -> bool:
        if found := self.next[0] == text:
            self.advance()
        return found

    def point(self) -> Recursion[Point]:
        argument: Point = yield self.atom()
        if self.next.lastgroup != "arrow":
            return argument
        self.advance()
        return Arrow(argument, (yield self.point()))

    def atom(self) -> Recursion[Point]:
        if self.takes("["):
            return Multiset((yield self.points("]")))
        if self.takes("("):
            parts: list[Point] = yield self.points(")")
            point = parts.pop() if parts else ()
            while parts:
                point = parts.pop(), point
            return point
        text, kind = self.next[0], self.next.lastgroup
        if kind in ("number", "interval"):
            point = self.number(text) if kind == "number" else self.interval(text)
            self.advance()
            return point
        if kind != "name":
            self.fail("expected something like 3, true, (), (1, false), Cons(1, Nil) or [0, 1] -> 2")
        self.advance()
        if text in ("true", "false"):
            return text == "true"
        if text in ("inl", "inr"):
            return Constructed(text, [(yield self.atom())])
        return Constructed(text, (yield self.points(")")) if self.takes("(") else ())

    def points(self, closing: str) -> Recursion[list[Point]]:
        found: list[Point] = []
        while not self.takes(closing):
            if found and not self.takes(","):
                self.fail(f"expected `,` or `{closing}`")
            found.append((yield self.point()))
        return found

    def number(self, text: str) -> int | fmpq:
        above, _, below = text.replace("−", "-").partition("/")
        if (divisor := _decimal(below or "1")) == 0:
            self.fail("division by zero")
        value = _decimal(above) / divisor
        return int(value.numerator) if value.denominator == 1 and value >= 0 else value

    def interval(self, text: str) -> Interval:
        first, last = (end.strip().replace("−", "-").replace("∞", "oo") for end in text.split(".."))
        lower, upper = (None if "oo" in end else fmpq(self.number(end)) for end in (first, last))
        backwards = first != "-oo" if lower is None else upper is not None and lower > upper
        if backwards or last == "-oo":
            self.fail("the lower end of an interval comes first")
        return Interval(lower, upper)


def _decimal(text: str) -> fmpq:
    whole, _, fraction = text.strip().partition(".")
    return fmpq(fmpz(whole + fraction), fmpz(10) ** len(fraction))
