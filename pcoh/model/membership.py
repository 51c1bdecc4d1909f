"""Is a vector in P(X), and is a matrix a morphism? Both ask whether ⟨v, y⟩ ≤ 1 for all the generators y of a polar.

On finite webs that is settled exactly. Under an exponential it is an inequality between polynomials on a simplex,
which is settled exactly in one variable, and by subdivision in more.

>>> from pcoh.model import Bool, Kleisli, One
>>> Vector(Bool, ["1/2", "2/3"]).is_member()
no: its pairing with {true: 1, false: 1}, which is in the polar, is 7/6
>>> Kleisli.from_entries(Bool, One, {"[true, true, false] -> ()": "27/4"}).is_morphism().holds
True
>>> Kleisli.from_entries(Bool, One, {"[true, false] -> ()": 5}).is_morphism()
no: on the argument {true: 1/2, false: 1/2} the mass is 5/4
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from math import prod
from typing import Any

from flint import fmpq
lazy import sympy

from pcoh.algebra import numbers
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import Bounds, Number
from pcoh.algebra.rational import RationalFunction, Symbol
from pcoh.errors import PcohError
from pcoh.model.analytic.closed import AtLeast
from pcoh.model.analytic.views import Matrix
from pcoh.model.cells import Ones
from pcoh.model.composition import through
from pcoh.model.entries import ONE, ZERO, collect, pairing
from pcoh.model.generators import Generator, Generators, rows_of
from pcoh.model.inequalities import negative_at
from pcoh.model.matrices import Morphism, Vector, vector_text
from pcoh.model.points import Multiset
from pcoh.model.polytopes import maximise
from pcoh.model.spaces import Bang, Generated, One, Space, Tensor, is_ground, unfold
from pcoh.model.verdicts import Verdict
lazy from pcoh.model.analytic.expansion import positive_form, terms_of

# The blocks of an infinite matrix in which a witness is looked for.
BLOCKS = ((10, 10), (70, 12))
type Entries = Mapping[Any, Number]


def norm(vector: Vector) -> Number:
    if is_ground(vector.space):
        return numbers.add(vector.mass)
    if (line := vector.line) is None:
        raise PcohError("the norm needs a ground space or a finite support")
    try:
        tests = _tests(Generators(), vector.space, line)
        rows_of(tests, list(line))
    except Exhausted as stop:
        raise PcohError(f"no norm was found in {vector.space}: {stop}") from None
    values: list[Any] = [pairing(line, test) for test in tests]
    if all(isinstance(value, fmpq) for value in values):
        return max(values)
    if any(isinstance(value, Bounds) for value in values):
        ends = [numbers.enclosure(value, Budget.digits) for value in values]
        return Bounds(max(end.lower for end in ends), max(end.upper for end in ends), "some entries are only enclosed")
    return sympy.Max(*map(numbers.to_sympy, values))


def is_member(vector: Vector) -> Verdict:
    if vector.proved:
        return Verdict(True, "by construction")

    def check(line: Entries) -> Verdict:
        generators = Generators()
        for test in _tests(generators, vector.space, line):
            if (where := _excess(line, test, generators.simplices)) is not None:
                y = _at(test, where)
                found = f"its pairing with {vector_text(y)}, which is in the polar, is {_value(line, y, where)}"
                return Verdict(False, found, Vector(vector.space.dual, y, proved=True))
        return Verdict(True, "its pairing with each generator of the polar is at most 1")

    if (line := vector.line) is not None:
        return _decided(check, line)
    if is_ground(vector.space) and not isinstance(mass := vector.mass, Bounds):
        found = _decided(check, {next(iter(vector.space.web)): numbers.add(mass)})
        if found.holds is not None:
            ones = None if found.holds else Vector(vector.space.dual, Ones(One, vector.space.dual), proved=True)
            return Verdict(found.holds, f"its mass is {numbers.to_text(mass)}", ones)
    blocks = (collect((a, vector.cells.entry((), a)) for a in islice(vector.space.web, n)) for n, _ in BLOCKS)
    return _refuted(check, blocks)


def is_morphism(f: Morphism) -> Verdict:
    if f.proved:
        return Verdict(True, "by construction")
    exponential = dom.space if isinstance(dom := unfold(f.dom), Bang) else None

    def check(table: Entries, exact: bool = True) -> Verdict:
        generators = Generators()
        rows: dict[Any, dict[Any, Number]] = {}
        for (a, b), value in table.items():
            rows.setdefault(a, {})[b] = value
        singletons = [Multiset([a]) for m in rows for a in m.support] if exponential else []
        for x in generators.of(f.dom, [*rows, *singletons]):
            met = {a: rows[a] for a in x if a in rows}
            if all(isinstance(value, fmpq) for value in x.values()):
                image: Any = through({a: x[a] for a in met}, met.get)
            else:
                image = dict.fromkeys(b for row in met.values() for b in row)
            for test in _tests(generators, f.cod, image):
                weights = collect((a, pairing(row, test)) for a, row in met.items())
                if exponential and is_ground(exponential) and _below_peaks(weights):
                    continue
                if (where := _excess(weights, x, generators.simplices)) is not None:
                    argument, y = _at(x, where), _at(test, where)
                    what = "mass" if is_ground(f.cod) else f"pairing of the result with {vector_text(y)}"
                    amount = f"is {_value(weights, argument, where)}" if exact else f"passes 1{_parameters(where)}"
                    if exponential:
                        argument = {m.support[0]: argument[m] for m in singletons if m in argument}
                    witness = Vector(exponential or f.dom, argument, proved=True)
                    return Verdict(False, f"on the argument {vector_text(argument)} the {what} {amount}", witness)
        return Verdict(True, "it sends each generator of its domain into its codomain")

    if (table := f.cells.table()) is not None:
        return _decided(check, table)
    for table in (tables := _from_closed_form(f)):
        if not (verdict := _decided(lambda entries: check(entries, False), table)).holds or table is tables[-1]:
            return verdict
    blocks = (
        collect(((a, b), f.cells.entry(a, b)) for a in islice(f.dom.web, n) for b in islice(f.cod.web, k))
        for n, k in BLOCKS
    )
    return _refuted(lambda entries: check(entries, False), blocks)


def _decided(check: Callable[[Entries], Verdict], entries: Entries) -> Verdict:
    try:
        return check(entries)
    except Exhausted as stop:
        return Verdict(None, str(stop))


def _refuted(check: Callable[[Entries], Verdict], blocks: Any) -> Verdict:
    for block in blocks:
        if (verdict := _decided(check, block)).holds is False:
            return verdict
    return Verdict(
        None, "it has infinitely many entries, or is not known not to, and the first of them give no witness"
    )


def _tests(generators: Generators, space: Space, line: Mapping[Any, Any]) -> list[Generator]:
    """Generators of the polar; for a rational vector in a biorthogonal closure, just the best one."""
    closure = isinstance(unfold(space), Tensor | Generated) and not is_ground(space)
    if closure and line and all(isinstance(value, fmpq) for value in line.values()):
        points = list(line)
        _, best = maximise(tuple(line.values()), rows_of(generators.of(space, points), points))
        return [{a: value for a, value in zip(points, best, strict=True) if value}]
    return generators.of(space, line, dual=True)


def _excess(line: Entries, test: Generator, simplices: Sequence[Sequence[Symbol]]) -> dict[Symbol, fmpq] | None:
    """Values of the symbols at which the pairing passes 1; None if it never does; else raises `Exhausted`."""
    if all(isinstance(value, fmpq) for value in test.values()):
        line, test = {(): pairing(line, test)}, {(): ONE}
        if numbers.equal(line[()], ONE):
            return None
    for upper in True, False:
        ends = {a: _end(value, upper) for a, value in line.items()}
        if all(value is not None for value in ends.values()):
            slack: Any = numbers.subtract(ONE, pairing(ends, test))
            where = negative_at(slack, simplices)
            if where is None and upper:
                return None
            if where is not None and (not upper or ends == line):
                for simplex in simplices:
                    free = [symbol for symbol in simplex if symbol not in where]
                    share = (1 - sum((where.get(symbol, ZERO) for symbol in simplex), ZERO)) / (len(free) + 1)
                    where |= dict.fromkeys(free, share)
                return where
    raise Exhausted("the entries are not known well enough to compare a pairing with 1")


def _end(value: Number, upper: bool) -> Any:
    """A weight on one side of a number, if there is one."""
    if isinstance(value, fmpq | RationalFunction):
        return value
    if numbers.is_symbolic(value):
        return None if upper else ZERO
    bounds = numbers.enclosure(value, 3 * Budget.digits)
    end = bounds.upper if upper else bounds.lower
    return end if isinstance(end, fmpq) else None if upper else fmpq(10) ** Budget.digits


def _at(vector: Generator, where: Mapping[Symbol, fmpq]) -> dict[Any, Number]:
    return collect((a, numbers.substitute(value, where)) for a, value in vector.items())


def _parameters(where: Mapping[Symbol, fmpq]) -> str:
    values = [f"{symbol.name} = {value}" for symbol, value in where.items() if not symbol.name.startswith("·")]
    return f", at {', '.join(values)}" if values else ""


def _value(line: Entries, test: Entries, where: Mapping[Symbol, fmpq]) -> str:
    total = pairing({a: numbers.substitute(value, where) for a, value in line.items()}, test)
    return numbers.to_text(total) + _parameters(where)


def _below_peaks(polynomial: Entries) -> bool:
    """On subprobabilities x^m is at most Π (m(a)/|m|)^m(a). This settles a monomial that touches 1."""
    peaks = {m: prod((fmpq(n, len(m)) ** n for _, n in m.counts), start=ONE) for m in polynomial}
    total: Any = pairing(polynomial, peaks)
    return all(isinstance(c, fmpq) and c > 0 for c in polynomial.values()) and bool(total <= 1)


def _from_closed_form(f: Morphism) -> list[Entries]:
    """Polynomials that all stay below 1 just when a rational mass does; none if it is not rational.

    N/(1 − D) is the least y with y = N + D·y, so take N + D. With several loops, each of them comes first.
    """
    if not isinstance(f.cells, Matrix) or not is_ground(f.cod) or (closed := f.cells.action.closed("x")) is None:
        return []
    if not closed.outcomes:
        return [{}]
    # The mass of a tail may as well be at its first point, where it counts the most.
    points: Any = list(dict.fromkeys(a.start if isinstance(a, AtLeast) else a for a in closed.variables.values()))
    symbols = {a: sympy.Symbol(f"·{i}") for i, a in enumerate(points)}
    values = {
        sympy.Symbol(name): sum(x for b, x in symbols.items() if b >= a.start) if isinstance(a, AtLeast) else symbols[a]
        for name, a in closed.variables.items()
    }
    outcomes = [outcome.xreplace(values) for outcome in closed.outcomes.values()]
    variables, b = tuple(symbols.values()), next(iter(closed.outcomes))
    if None in (forms := [positive_form(outcome, variables) for outcome in outcomes]):
        return []
    top, bottom = sympy.cancel(sum(outcomes)).as_numer_denom()
    loops = [loop for form in forms if form for loop in form.loops]
    # On a product of simplices, the numerator and the denominator could both vanish on the whole face.
    if len(loops) > 1 and not is_ground(f.cells.action.dom):
        return []
    origin = bottom.subs(dict.fromkeys(variables, 0))
    return [
        {(Multiset(counts=zip(points, exponents, strict=True)), b): c for exponents, c in polynomial.items()}
        for polynomial in (*loops, terms_of(1 + (top - bottom) / origin, variables))
    ]
