"""Web points at which two normal forms are likely to differ.

An entry f(v)ᵣ is the series Σ f[m -> r]·vᵐ. So a monomial of a form leads to web points: for each entry in it, choose a
multiset m of points of the argument v, and give f the point m -> r. Every point at which two forms differ comes in this
way from a monomial of their difference. The choices are random, with a fixed seed, and lean towards the points at which
an argument differs from the other arguments beside it.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.numbers import add, multiply, subtract
from pcoh.algebra.rational import RationalFunction, Symbol, Weight
from pcoh.algebra.signs import coefficients_in
from pcoh.errors import PcohError
from pcoh.model.points import Arrow, Constructed, Multiset, Point, size
from pcoh.semantics.compiler import core as c
from pcoh.semantics.meaning.application import space
from pcoh.semantics.meaning.function import join
from pcoh.semantics.normal.algebra import Algebra
from pcoh.semantics.normal.atoms import Atom, Kind
from pcoh.semantics.normal.guards import STRIDE, comparison
from pcoh.semantics.syntax.types import NAT, REAL, U
from pcoh.trampoline import Recursion, each, run
lazy from pcoh.algebra.closed.compare import first_difference

# What each variable is: a number, a point, or for a thunk the list of its uses so far.
type Scope = dict[Symbol, Any]

_BATCH = 12
_TRIES = 30
# A point with more variety than this waits, in case a simpler one turns up.
_FEW = 3
# How likely a multiset is to be empty, and to get one more element.
_STYLES: tuple[tuple[float, float], ...] = (
    (1, 0),
    (0, 0),
    (1, 0.5),
    (0, 0.5),
    (0.7, 0),
    (0.3, 0.5),
    (1, 0),
    (0.8, 0.8),
    (0.9, 0),
    (0, 0.8),
    (0.5, 0.3),
)


@dataclass
class _Draft:
    """A point whose multisets are lists, which may still grow. With no tag it is an arrow through its parts."""

    tag: str | None
    parts: list[Any] = field(default_factory=list)


@dataclass
class _Clause:
    """A clause of a thunk, less that of its rival.

    `thunks` are those that it passes or returns. Each of them that only one of the two has is `opposed` to the like of
    the other.
    """

    variables: list[Symbol]
    patterns: list[Weight]
    body: Weight
    thunks: list[Weight]
    opposed: dict[Weight, list[Weight]]


class _Impossible(Exception):
    """The choices so far are of no run."""


def plays(algebra: Algebra, forms: list[Weight], program: c.Core, rounds: int) -> Iterator[Point]:
    """Points, the simpler ones first. Raises Exhausted when the algebra's budget is spent."""
    sampler = _Sampler(algebra, program)
    waiting: list[Point] = []
    for round in range(rounds):
        for attempt in range(round * _BATCH, (round + 1) * _BATCH):
            with suppress(_Impossible):
                waiting.append(sampler.sample(forms[0], forms[1], attempt))
        waiting.sort(key=lambda point: (_variety(point), size(point)), reverse=True)
        while waiting and (_variety(waiting[-1]) <= _FEW + round or round == rounds - 1):
            yield waiting.pop()


def _variety(point: Point) -> int:
    """How many different points the multisets of the arguments hold. Entries cost exponentially much in this."""
    total = 0
    while isinstance(point, Arrow):
        total += len(point.argument.counts) if isinstance(point.argument, Multiset) else 0
        point = point.result
    return total


class _Sampler:
    def __init__(self, algebra: Algebra, program: c.Core) -> None:
        self.algebra, self.program = algebra, program
        self.random = Random(0)
        self._clauses: dict[tuple[Weight, Weight | None], list[_Clause]] = {}
        self._monomials: dict[tuple[Weight, bool], list[list[tuple[Symbol, int]]]] = {}
        self._parts: dict[Atom, set[Symbol]] = {}
        self.attempt = self.spare = 0
        self.empty = self.longer = 0.0

    def sample(self, left: Weight, right: Weight, attempt: int) -> Point:
        """Early attempts take monomials of low degree, small numbers and short multisets."""
        self.attempt, self.spare = attempt, 1 + attempt // 6
        self.empty, self.longer = _STYLES[attempt % len(_STYLES)]
        return run(_finished(run(self._thunk(left, right, {}))))

    def _thunk(self, form: Weight, rival: Weight | None, outer: Scope) -> Recursion[_Draft]:
        if not (clauses := self._differences(form, rival)):
            raise _Impossible
        clause = replace(self.random.choice(clauses))
        scope = dict(outer)
        for symbol, atom in self.algebra.beneath(*clause.patterns):
            if atom.kind is Kind.UNKNOWN:
                scope[symbol] = []
        results: list[Any] = []
        yield self._weight(clause.body, clause.variables, scope, clause, results)
        arguments = yield each(self._value(pattern, scope, None) for pattern in clause.patterns)
        return _Draft(None, [*arguments, *results])

    def _differences(self, form: Weight, rival: Weight | None) -> list[_Clause]:
        """The clauses in which a thunk differs from its rival."""
        if (form, rival) not in self._clauses:
            algebra, found = self.algebra, []
            for index, clause in enumerate(algebra[form].parts):
                variables = list(algebra.fresh(algebra[clause].bound).values())
                *patterns, own = algebra.opened(algebra[clause], variables)
                other = algebra.opened(algebra[algebra[rival].parts[index]], variables)[-1] if rival else fmpq()
                if own != other:
                    ours, theirs = self._arguments(own), self._arguments(other)
                    only = [x for x in ours if x not in theirs], [x for x in theirs if x not in ours]
                    opposed = dict.fromkeys(only[0], only[1]) | dict.fromkeys(only[1], only[0])
                    body = self._expanded(own - other) if rival and algebra.roots else own - other
                    found.append(_Clause(variables, patterns, body, [*ours, *only[1]], opposed))
            self._clauses[form, rival] = found
        return self._clauses[form, rival]

    def _expanded(self, body: Weight) -> Weight:
        """Where algebraic functions differ at a result, the first monomial of the difference stands for it."""
        algebra = self.algebra
        for result, atom in algebra.within(body):
            row = body.derivative(result) if atom.kind is Kind.RESULT and isinstance(body, RationalFunction) else fmpq()
            roots = {s: a for s, a in algebra.within(row) if a.kind is Kind.ROOT and a.parts}
            if not roots or not isinstance(row, RationalFunction):
                continue
            rest = row.substitute(dict.fromkeys(roots, 0))
            if (factors := [row.derivative(s) for s in roots]) and any(algebra.within(*factors)):
                continue
            terms = [
                multiply(factor, algebra.roots[a.label]) for factor, a in zip(factors, roots.values(), strict=True)
            ]
            with suppress(Exhausted):
                powers = first_difference(terms[0], subtract(-rest, add(*terms[1:])))[0]
                monomial = algebra.product(*(RationalFunction.of(s) ** n for s, n in powers.items()))
                body += (monomial - row) * RationalFunction.of(result)
        return body

    def _arguments(self, body: Weight) -> dict[Weight, None]:
        """The thunks that a body passes or returns."""
        found, pending, seen = dict[Weight, None](), [body], set()
        while pending:
            for symbol, atom in self.algebra.within(pending.pop()):
                if atom.kind is Kind.THUNK:
                    found[RationalFunction.of(symbol)] = None
                elif symbol not in seen:
                    seen.add(symbol)
                    pending += atom.parts
        return found

    def _weight(
        self, weight: Weight, variables: list[Symbol], scope: Scope, clause: _Clause, results: list[Any]
    ) -> Recursion[None]:
        """Plays one monomial: its entries add to the uses of their unknowns."""
        factors = [(self.algebra.table[symbol], power) for symbol, power in self._monomial(weight)]
        self._choose(variables, weight, [atom for atom, _ in factors], scope)
        self.random.shuffle(factors)
        while factors:
            atom, power = factors.pop()
            for _ in range(power):
                self.algebra.charge(10)
                match atom.kind:
                    case Kind.RESULT:
                        results.append((yield self._value(atom.parts[0], scope, clause)))
                    case Kind.ENTRY:
                        head, *arguments, result = atom.parts
                        use = yield each(self._value(argument, scope, clause) for argument in arguments)
                        use = _Draft(None, [*use, (yield self._value(result, scope, None))])
                        scope.get(next(self.algebra.within(head))[0], []).append(use)
                    case Kind.SUM | Kind.ALIAS:
                        yield self._weight(atom.parts[0], list(atom.bound), dict(scope), clause, results)
                    case Kind.ROOT:
                        powers = (self.random.randrange(2 + self.attempt // 4) for _ in atom.parts)
                        factors += zip(map(self.algebra.__getitem__, atom.parts), powers, strict=True)

    def _monomial(self, weight: Weight) -> list[tuple[Symbol, int]]:
        """The least monomial of the numerator is always one of the series."""
        if not isinstance(weight, RationalFunction):
            return []
        tops, bottoms = (self._listed(weight, side) for side in (True, False))
        lowest = self.attempt < _BATCH // 4 or self.random.random() < 0.4
        found = list(tops[0] if lowest else self.random.choice(tops))
        while not lowest and len(bottoms) > 1 and self.random.random() < 0.4:
            found += self.random.choice(bottoms)
        return found

    def _listed(self, weight: RationalFunction, top: bool) -> list[list[tuple[Symbol, int]]]:
        if (weight, top) not in self._monomials:
            places = [i for i, symbol in enumerate(weight.symbols) if symbol in self.algebra.table]
            powers = coefficients_in(weight.numerator if top else weight.denominator, places)
            listed = [[(weight.symbols[i], n) for i, n in zip(places, m, strict=True) if n] for m in powers]
            self._monomials[weight, top] = sorted(listed, key=self._rank)
        return self._monomials[weight, top]

    def _rank(self, monomial: list[tuple[Symbol, int]]) -> tuple[int, list[str]]:
        """Low degrees first. Ties always go to the same results, so that a long play repeats a few points."""
        results = (str(part) for symbol, _ in monomial for part in self.algebra.table[symbol].parts[-1:])
        return sum(power for _, power in monomial), sorted(results)

    def _choose(self, variables: list[Symbol], weight: Weight, factors: list[Atom], scope: Scope) -> None:
        """Values for the variables, at which the guards among the factors are not 0."""
        algebra = self.algebra
        guards = [atom for atom in factors if atom.kind in (Kind.ZERO, Kind.SIGN)]
        tests = guards or [atom for _, atom in algebra.within(weight) if atom.kind in (Kind.ZERO, Kind.SIGN)]
        edges = [abs(comparison(algebra, x).threshold) for a in tests if isinstance(x := a.parts[0], RationalFunction)]
        if variables and self.attempt >= _BATCH:
            edges += self._divisors(weight)
        for tries in range(_TRIES):
            for variable in variables:
                scope[variable] = self._any(variable, edges, self.attempt // _BATCH + tries)
            if all((self._number(atom.parts[0], scope) == 0) == (atom.kind is Kind.ZERO) for atom in guards):
                return
        raise _Impossible

    def _divisors(self, weight: Weight) -> list[fmpq]:
        atoms = self.algebra.beneath(weight)
        self.algebra.charge(len(atoms))
        return [abs(n) for _, atom in atoms if atom.kind is Kind.OPERATION for n in atom.parts if isinstance(n, fmpq)]

    def _any(self, variable: Symbol, edges: list[fmpq], reach: int) -> Any:
        type, random = self.algebra.type(variable), self.random
        if isinstance(type, U):
            return []
        if type not in (NAT, REAL):
            values = space(type, self.program)
            with suppress(PcohError, IndexError):  # It holds reals, or nothing.
                return random.choice(list(islice(values.web, 2 + reach)))
            raise _Impossible
        number = fmpq(random.randrange(2 + min(reach, STRIDE) + reach // 8))
        if edges and random.random() < 0.6:
            number = random.choice(edges) + random.choice((0, 0, 0, 1, -1, number))
        if type == NAT:
            return fmpq(max(0, int(number.floor())))
        return number * random.choice((1, 1, 1, -1, fmpq(1, 2), fmpq(1, 7)))

    def _number(self, form: Weight, scope: Scope) -> Weight:
        return self.algebra.substitute(form, {x: scope[x] for x in self.algebra.free(form)})

    def _value(self, form: Weight, scope: Scope, clause: _Clause | None) -> Recursion[Any]:
        """The point of a value; or with no `clause`, of a pattern, whose thunks are as they were used."""
        atom = self.algebra.single(form)
        if atom and atom.kind is Kind.DATA:
            fields = yield each(self._value(part, scope, clause) for part in atom.parts)
            return _Draft(atom.label, list(fields)) if isinstance(atom.label, str) else atom.label
        if atom and clause and atom.kind is Kind.THUNK:
            return (yield self._multiset(form, atom, scope, clause))
        if atom and atom.kind in (Kind.VARIABLE, Kind.UNKNOWN) and atom.label[0] not in (NAT, REAL):
            found = scope[next(self.algebra.within(form))[0]]
            return [] if clause and isinstance(found, list) else found
        number = self._number(form, scope)
        if not isinstance(number, fmpq):
            raise _Impossible
        return int(number.p) if number.q == 1 and number >= 0 else number

    def _multiset(self, form: Weight, atom: Atom, scope: Scope, clause: _Clause) -> Recursion[list[_Draft]]:
        random = self.random
        opposed = self._similar(atom, clause.opposed.get(form, ()), scope)
        if is_followed := bool(opposed) and (self.attempt % 2 == 0 or random.random() < 0.7):
            # One difference is enough to follow, and following all would make the point exponentially large.
            clause.opposed = {}
        length = int(is_followed or random.random() >= self.empty)
        while length and self.spare > 0 and random.random() < self.longer:
            length, self.spare = length + 1, self.spare - 1
        found = []
        for index in range(length):
            rivals: Sequence[Weight | None] = (
                opposed if is_followed and not index else [None, *self._similar(atom, clause.thunks, scope)]
            )
            rival = random.choice(rivals) if index or random.random() < 0.2 else rivals[0]
            if self._differences(form, rival):
                found.append((yield self._thunk(form, rival, scope)))
        return found

    def _similar(self, atom: Atom, thunks: Iterable[Weight], scope: Scope) -> list[Weight]:
        """Those of the same type that make sense in the scope, the most alike first."""
        found = [x for x in thunks if self.algebra[x].label == atom.label and self.algebra[x].free.issubset(scope)]
        self.algebra.charge(len(found))
        return (
            sorted(found, key=lambda x: len(self._inside(self.algebra[x]) ^ self._inside(atom))) if found[1:] else found
        )

    def _inside(self, thunk: Atom) -> set[Symbol]:
        if thunk not in self._parts:
            self._parts[thunk] = {symbol for symbol, _ in self.algebra.beneath(*thunk.parts)}
            self.algebra.charge(len(self._parts[thunk]))
        return self._parts[thunk]


def _finished(draft: Any) -> Recursion[Point]:
    if isinstance(draft, list):
        return Multiset((yield each(map(_finished, draft))))
    if not isinstance(draft, _Draft):
        point: Point = draft
        return point
    parts: tuple[Point, ...] = yield each(map(_finished, draft.parts))
    if draft.tag is None:
        return join(parts[:-1], parts[-1])
    return parts if draft.tag == c.PAIR else Constructed(draft.tag, parts)
