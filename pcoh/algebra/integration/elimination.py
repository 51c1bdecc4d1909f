"""Integrating variables out of a piecewise function exactly, each against its law."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import count
from typing import NamedTuple

from flint import ctx

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.integration.antiderivatives import Antiderivatives
from pcoh.algebra.integration.definite import definite
from pcoh.algebra.integration.functions import HALF, INFINITE, density, derivative, expand, simplified, substitute
from pcoh.algebra.integration.inequalities import interval
from pcoh.algebra.integration.limits import Divergent, is_singular, limit
from pcoh.algebra.integration.pieces import (
    BITS,
    Case,
    Piecewise,
    Region,
    cases,
    constant,
    guard,
    meet,
    piecewise,
    product,
    substituted,
    tidy,
    variables_of,
)
from pcoh.algebra.integration.ranges import Ranges
from pcoh.algebra.integration.reals import EXPONENTIAL, NORMAL, ZERO, Atom, Exponent, Law, Real, atom, term
from pcoh.algebra.integration.work import NotClosed

# Forms that leave no fewer variables, before the search settles for its best.
_TRIES = 24


def eliminate(function: Piecewise, x: Atom, signed: bool = False) -> Piecewise:
    """Unless `signed`, each piece is non-negative, and one whose integral diverges gets the weight ∞."""
    pieces: list[tuple[Region, Real]] = []
    for region, weight in sorted(function, key=hash):
        if x not in variables_of([(region, weight)]):
            pieces.append((region, weight))
            continue
        integrand = expand(weight * density(x), x)
        # Guards on other variables are set aside, and met again once the cases are known.
        around = variables_of([(frozenset(g for g in region if x in g.real.variables), weight)])
        near = frozenset(g for g in region if g.real.variables <= around)
        try:
            for part, (known, rest) in cases(partial(_antiderivative, integrand, x), near):
                for found, value in cases(partial(_between, integrand, known, rest, x, signed), part):
                    if (both := meet(found, region - near)) is not None:
                        pieces.append((both, value))
        except ZeroDivisionError:
            raise NotClosed("a formula is singular") from None
    return piecewise(pieces)


def _antiderivative(integrand: Real, x: Atom, case: Case) -> tuple[Real, Real]:
    """An antiderivative of some terms, and the other terms. No denominator changes sign within the case."""
    for a in sorted({a for a, e in integrand.nested() if e < 0 and e.denominator == 1 and x in a.variables}):
        case.sign(a.real)
    rules, known, rest = Antiderivatives(case, x), [], ZERO
    for m, coefficient in integrand.collect(x).items():
        try:
            known.append(rules.monomial(m) * coefficient)
        except NotClosed:
            rest += term(m) * coefficient
    return sum(known, ZERO), rest


def _between(integrand: Real, known: Real, rest: Real, x: Atom, signed: bool, case: Case) -> Real:
    lower, upper = interval(case, x)
    try:
        others = definite(case, rest, x, lower, upper) if rest else ZERO
        return simplified(limit(case, known, x, upper, -1) - limit(case, known, x, lower, 1) + others)
    except Divergent:
        if signed:
            raise NotClosed("an integral does not converge absolutely") from None
    except NotClosed:
        if signed or not any(is_singular(case, integrand, x, *end) for end in ((lower, 1), (upper, -1))):
            raise
    return INFINITE


def fresh(law: Law, taken: Iterable[Atom]) -> Atom:
    used = {x.index for x in taken}
    return atom("variable", (next(i for i in count() if i not in used), law))


class Pair(NamedTuple):
    """Two variables that are only used as x + ratio·y; or with no ratio, as x·y."""

    x: Atom
    y: Atom
    ratio: Real | None


def mergeable(reals: Collection[Real], variables: Collection[Atom]) -> Pair | None:
    return _summed(reals, variables) or _multiplied(reals, variables)


def _multiplied(reals: Collection[Real], variables: Collection[Atom]) -> Pair | None:
    places: dict[Atom, list[tuple[int, Exponent]]] = {x: [] for x in sorted(variables)[::-1] if x.law.support == (0, 1)}
    for place, m in enumerate(m for y in reals for m in y.terms):
        for a, e in m:
            if a in places:
                places[a].append((place, e))
            else:
                for x in a.variables:
                    places.pop(x, None)
    seen: dict[object, Atom] = {}
    for x, found in places.items():
        if found and (other := seen.setdefault(tuple(found), x)) is not x:
            return Pair(other, x, None)
    return None


def _summed(reals: Collection[Real], variables: Collection[Atom]) -> Pair | None:
    # The newest variable comes first, so that one sum grows: several would multiply their pieces.
    slopes: dict[Atom, dict[int, Real]] = {x: {} for x in sorted(variables, reverse=True)}
    for row, y in enumerate(reals):
        for m, c in y.terms.items():
            inside = [x for a, _ in m for x in a.variables if x in slopes]
            if len(inside) == 1 and (inside[0], 1) in m:
                column = slopes[inside[0]]
                column[row] = column.get(row, ZERO) + Real({tuple(p for p in m if p[0] is not inside[0]): c})
            else:
                for x in inside:
                    slopes.pop(x, None)
    seen: dict[object, tuple[Atom, Real]] = {}
    for x, column in slopes.items():
        if column and len((first := column[min(column)]).terms) == 1:
            unit = first**-1
            shape = x.law.kind == "normal", frozenset((row, slope * unit) for row, slope in column.items())
            if shape in seen and not (ratio := first / seen[shape][1]).variables:
                return Pair(seen[shape][0], x, ratio)
            seen[shape] = x, first
    return None


def merge(
    function: Piecewise, pair: Pair, taken: Iterable[Atom], signed: bool = False
) -> tuple[Piecewise, dict[Atom, Real]]:
    """Convolution: the sum or the product becomes a new variable, and y is integrated out. Also gives x in those."""
    x, y, ratio = pair
    with ctx.workprec(BITS):
        lower, upper = Ranges({}).of(x.real * y.real if ratio is None else x.real + ratio * y.real)
    if lower.is_finite() and upper.is_finite():
        law = Law("uniform", int(lower.floor().fmpq()), int(upper.ceil().fmpq()))
    else:
        law = EXPONENTIAL if lower >= 0 else NORMAL
    new = fresh(law, [x, y, *taken])
    old = new.real / y.real if ratio is None else new.real - ratio * y.real
    ends = zip(x.law.support, (1, -1), strict=True)
    inside = tidy(guard((old - end) * side) for end, side in ends if end is not None)
    assert inside is not None
    change = constant(substitute(density(x), {x: old}) * derivative(old, new) / density(new), inside)
    return eliminate(product(substituted(function, {x: old}), change), y, signed), {x: old}


def _moves(
    function: Piecewise, free: list[Atom], taken: frozenset[Atom], signed: bool
) -> Iterator[Callable[[], Piecewise]]:
    """Ways to lose a variable, the most promising first."""
    guards = sorted({g.real for region, _ in function for g in region if len(g.real.variables) > 1}, key=hash)
    weights = [weight for _, weight in function]
    inner = {x for y in (*guards, *weights) for a in y.atoms if a.depth and a.kind != "whole" for x in a.variables}
    curved = {x for y in guards for m in y.terms for a, e in m if a.depth or e != 1 for x in a.variables}
    mentions = dict.fromkeys(free, 0)
    for y in guards:
        for x in y.variables & mentions.keys():
            mentions[x] += 1
    ranked = sorted(
        free, key=lambda x: (mentions[x] > 0, x in curved, x in inner, x.law == NORMAL, mentions[x], -x.key)
    )
    pair = mergeable(guards, free) if mentions[ranked[0]] else None
    if pair and (len(free) > 2 or pair[0].law.kind != "uniform"):
        yield lambda: merge(function, pair, taken, signed)[0]
    for x in ranked:
        yield partial(eliminate, function, x, signed)
    # The square of a normal variable is twice a gamma variable, and sums of those merge.
    powers = [power for y in (*guards, *weights, *(g.real for r, _ in function for g in r)) for power in y.nested()]
    even = [x for x in free if x.law == NORMAL and all(e % 2 == 0 for a, e in powers if a is x)]
    if len(even) > 1:
        roots = {x: (2 * atom("variable", (x.index, Law("gamma", HALF))).real) ** HALF for x in even}
        yield partial(substituted, function, roots)


def reduce(function: Piecewise, kept: frozenset[Atom], signed: bool) -> Iterator[Piecewise]:
    """Functions with the same integral over the variables that are not kept, by a depth-first search of the orders."""
    stack: list[Iterator[Callable[[], Piecewise]]] = [iter([lambda: function])]
    seen, taken = set(), kept
    while stack:
        move = next(stack[-1], None)
        if move is None:
            stack.pop()
            continue
        try:
            found = move()
        except NotClosed:
            continue
        if found not in seen and _is_defined(found):
            seen.add(found)
            yield found
            if free := sorted(variables_of(found) - kept):
                taken = taken.union(free)
                stack.append(_moves(found, free, taken, signed))


def _is_defined(function: Piecewise) -> bool:
    """A zero that the normal form does not show can end up in a denominator."""
    for region, weight in function:
        if not region and not weight.variables and not any(a.kind in ("infinite", "given") for a, _ in weight.nested()):
            with ctx.workprec(8 * BITS):
                if not Ranges({}).of(weight).is_bounded:
                    return False
    return True


def closest(function: Piecewise, kept: frozenset[Atom], signed: bool) -> Piecewise:
    """The integral over all variables but those kept; failing that, the form with the fewest left."""
    best, least, tries = function, len(variables_of(function) - kept), _TRIES
    try:
        for found in reduce(function, kept, signed):
            left = len(variables_of(found) - kept)
            if left < least:
                best, least = found, left
            else:
                tries -= 1
            if not left or not tries:
                break
    except Exhausted:
        pass
    return best
