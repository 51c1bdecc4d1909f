"""The product of lazy matrices: (f ; g)(a, c) = Σ_b f(a, b)·g(b, c).

A row is pushed forwards while the rows that it meets are finite, and a column is pulled backwards likewise, so an
entry costs what it depends on. If the two do not meet, the sum is infinite. SymPy sums it if both sides have formulas
on Nat; otherwise its first terms are a lower bound, and the entry says so.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

lazy import sympy

from pcoh.algebra import numbers
from pcoh.algebra.numbers import Bounds, Number
from pcoh.model.cells import Cells, Line
from pcoh.model.entries import ONE, ZERO, as_number, at_least, collect, pairing, times
from pcoh.model.spaces import Naturals, unfold

TERMS = 100
FORMULA_OPERATIONS = 40


def through(vector: Mapping[Any, Number], line: Callable[[Any], Line]) -> Line:
    """Σ vectorₐ·line(a)."""
    terms = []
    for a, weight in vector.items():
        if (found := line(a)) is None:
            return None
        terms += [(b, times(weight, value)) for b, value in found.items()]
    return collect(terms)


@dataclass(frozen=True, eq=False)
class Composite(Cells):
    factors: tuple[Cells, ...]

    def entry(self, a: Any, b: Any) -> Number:
        left: Mapping[Any, Number] = {a: ONE}
        right: Mapping[Any, Number] = {b: ONE}
        i, j, reason = 0, len(self.factors) - 1, None
        while i < j and left and right:
            first, last = self.factors[i], self.factors[j]
            if len(left) > len(right) and (found := through(right, last.column)) is not None:
                right, j = found, j - 1
            elif (found := through(left, first.row)) is not None:
                left, i = found, i + 1
            elif (found := through(right, last.column)) is not None:
                right, j = found, j - 1
            elif i + 1 == j and (found := _of_lengths(left, first, last, right)) is not None:
                left, i = found, i + 1
            elif i + 1 == j and not reason and (total := _summed(left, first, last, right)) is not None:
                return total
            else:
                reason = f"an infinite sum over the web of {first.cod}, of which {TERMS} terms were added"
                left, i = first_terms(left, first), i + 1
        middle = self.factors[i]
        total = pairing(collect((y, times(u, middle.entry(x, y))) for x, u in left.items() for y in right), right)
        return at_least(total, reason) if reason else total

    def _row(self, a: Any) -> Line:
        line: Line = {a: ONE}
        for factor in self.factors:
            line = through(line, factor.row) if line else line
        return line

    def _column(self, b: Any) -> Line:
        line: Line = {b: ONE}
        for factor in reversed(self.factors):
            line = through(line, factor.column) if line else line
        return line

    def table(self) -> Line:
        first = self.factors[0]
        if (table := first.table()) is not None:
            rows = {a: self.row(a) for a, _ in table}
            if None not in rows.values():
                return {(a, b): value for a, row in rows.items() for b, value in (row or {}).items()}
        return super().table()


def compose(first: Cells, second: Cells) -> Cells:
    """Flat, so that a long composite is not a deep one."""
    factors = list(first.factors if isinstance(first, Composite) else [first])
    for factor in second.factors if isinstance(second, Composite) else [second]:
        if fused := factor.after(factors[-1]):
            factors[-1] = fused
        else:
            factors.append(factor)
    return factors[0] if len(factors) == 1 else Composite(first.dom, second.cod, tuple(factors))


def first_terms(vector: Mapping[Any, Number], matrix: Cells) -> dict[Any, Number]:
    points = list(islice(matrix.cod.web, TERMS))
    return collect((b, times(weight, matrix.entry(a, b))) for a, weight in vector.items() for b in points)


def _of_lengths(left: Mapping[Any, Number], first: Cells, last: Cells, right: Mapping[Any, Number]) -> Line:
    """The part of left·first that `last` can see, when that is the multisets of a few lengths."""
    found: dict[Any, Number] = {}
    for length in {last.length_of_column(b) for b in right}:
        if length is None or (part := through(left, lambda a, n=length: first.row_of_length(a, n))) is None:  # type: ignore[misc]
            return None
        found |= part
    return found


def _summed(left: Mapping[Any, Number], first: Cells, last: Cells, right: Mapping[Any, Number]) -> Number | None:
    if not isinstance(unfold(first.cod), Naturals):
        return None
    n = sympy.Dummy("n", integer=True, nonnegative=True)
    total: Number = ZERO
    for a, u in left.items():
        for b, v in right.items():
            if (one := first.term(a, n)) is None or (other := last.term(n, b)) is None:
                return None
            if (found := _series(one * other, n)) is None:
                return None
            total = numbers.add(total, numbers.multiply(u, v, found))
    return total


def _series(term: Any, n: Any) -> Number | None:
    """Σₙ term, as SymPy finds it, provided that the first terms do not contradict it."""
    if sympy.count_ops(term) > FORMULA_OPERATIONS:
        return None
    # Each parameter p is u/(1 + u) for a positive u, which is how SymPy can be told that it is in (0, 1).
    odds = {p: sympy.Dummy(positive=True) for p in term.free_symbols - {n}}
    found = sympy.summation(sympy.powsimp(term), (n, 0, sympy.oo))
    found = found.xreplace({p: u / (1 + u) for p, u in odds.items()}).replace(
        lambda part: part.is_Relational, lambda part: part.func(sympy.factor(sympy.simplify(part.lhs - part.rhs)), 0)
    )
    if found.has(sympy.Sum, sympy.nan, sympy.zoo, sympy.I, -sympy.oo):
        return None
    found = sympy.simplify(found.xreplace({u: p / (1 - p) for p, u in odds.items()}))
    sample = dict.fromkeys(odds, sympy.Rational(1, 3))
    start = numbers.enclosure(sum(term.subs(sample).subs(n, k) for k in range(12)), 30)
    if not numbers.overlap(Bounds(start.lower, numbers.INFINITY), found.subs(sample)):
        return None
    return as_number(found)
