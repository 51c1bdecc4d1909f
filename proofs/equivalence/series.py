"""Terms whose denotations are measures on ground results, once their arguments are vectors of indeterminates."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import Number, equal, overlap
from pcoh.algebra.rational import RationalFunction, Symbol
from pcoh.model.points import Multiset, Point, order, size
from pcoh.semantics.compiler import core as c
from pcoh.semantics.meaning.application import apply, returns_ground, space, supplied
from pcoh.semantics.meaning.closed_form import MOST_ENTRIES
from pcoh.semantics.meaning.function import join
from pcoh.semantics.meaning.methods import ground_meaning
from pcoh.semantics.syntax.types import U, unfold
lazy from pcoh.algebra.closed.compare import first_difference


def has_series(program: c.Core) -> bool:
    """Whether the result is ground, and each argument ranges over a few ground values."""
    domains, result = c.signature(program.main.type)
    sources = [supplied(domain) for domain in domains]
    if not all(returns_ground(type, program) for type in (*sources, result)):
        return False
    return all((space(source, program).web.count or MOST_ENTRIES + 1) <= MOST_ENTRIES for source in sources)


class Series:
    """Both terms on the same generic arguments. Anything here may raise Exhausted."""

    def __init__(self, programs: Sequence[c.Core], budget: Budget, enclosing: bool = False) -> None:
        self.domains = c.signature(programs[0].main.type)[0]
        self.entries = [
            {a: Symbol(f"#{i} {j}", "indeterminate") for j, a in enumerate(space(supplied(domain), programs[0]).web)}
            for i, domain in enumerate(self.domains)
        ]
        vectors = [{a: RationalFunction.of(symbol) for a, symbol in entries.items()} for entries in self.entries]
        self.left, self.right = (ground_meaning(apply(p, vectors), budget, enclosing) for p in programs)

    def proof(self) -> str | None:
        """Why the two are equal, if that is proved."""
        left, right = self.left, self.right
        if left.distribution.complete and right.distribution.complete:
            same = all(equal(left.at(point), right.at(point)) for point in self.results())
            why = "have the same closed form" if self.domains else "return each result with the same probability"
            return f"they {why}" if same else None
        a, b = left.generating_function(), right.generating_function()
        return "they have the same generating function" if a is not None and b is not None and equal(a, b) else None

    def results(self) -> list[Point]:
        listed = {*self.left.distribution.outcomes, *self.right.distribution.outcomes}
        return sorted(sorted(listed, key=order), key=size)

    def differences(self) -> Iterator[tuple[Point, tuple[Number, Number]]]:
        """Web points at which the two are proved to differ, with both entries."""
        for result in self.results():
            a, b = self.left.at(result), self.right.at(result)
            if not overlap(a, b):
                yield from self._first(a, b, result) if self.domains else [(result, (a, b))]
        functions = self.left.generating_function(), self.right.generating_function()
        if functions[0] is not None and functions[1] is not None:
            yield from self._first(functions[0], functions[1], None)

    def _first(self, a: Number, b: Number, result: Point | None) -> Iterator[tuple[Point, tuple[Number, Number]]]:
        """With no result, the two are generating functions."""
        with suppress(Exhausted):
            powers, left, right = first_difference(a, b)
            arguments: list[Point] = []
            for domain, entries in zip(self.domains, self.entries, strict=True):
                used = Multiset(counts=((point, powers.pop(symbol, 0)) for point, symbol in entries.items()))
                arguments.append(used if isinstance(unfold(domain), U) else used.support[0])
            yield join(arguments, sum(powers.values()) if result is None else result), (left, right)
