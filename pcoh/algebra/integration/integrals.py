"""Integrals of products of piecewise functions: exact where that is found within the budget, else enclosed."""

import math
from collections.abc import Iterable, Iterator
from functools import reduce

from flint import ctx

from pcoh.algebra.budget import Budget
from pcoh.algebra.integration.constants import Enclosed, finite_part
from pcoh.algebra.integration.elimination import closest
from pcoh.algebra.integration.functions import INFINITE
from pcoh.algebra.integration.pieces import BITS, EVERYWHERE, Piecewise, Region, constant, product, variables_of
from pcoh.algebra.integration.ranges import LINE, POSITIVE, Range, Ranges
from pcoh.algebra.integration.reals import ONE, Atom, Monomial, Real, atom, is_positive, term, total
from pcoh.algebra.integration.subdivision import Subdivision, weight_limits
from pcoh.algebra.integration.work import allowance

# A product of functions, no two of which share a variable.
type Factors = frozenset[Piecewise]


def joined(factors: Factors, function: Piecewise) -> Factors:
    """The product with one more function."""
    variables = variables_of(function)
    touched = sorted((f for f in factors if not variables.isdisjoint(own := variables_of(f)) or not own), key=hash)
    return factors.difference(touched) | {reduce(product, touched, function)}


def separated(function: Piecewise) -> list[Piecewise]:
    """A function of one piece as a product of functions with no variable in common."""
    if len(function) != 1:
        return [function]
    ((region, weight),) = function
    parts = [constant(ONE, frozenset([g])) for g in sorted(region, key=hash)]
    if len(weight.terms) == 1:
        ((monomial, coefficient),) = weight.terms.items()
        # Each factor has to be non-negative if the product is, so those of unknown sign stay together.
        ranges = Ranges({})
        signed = tuple(p for p in monomial if not is_positive(*p) and not ranges.atom(p[0]).power(p[1]).lower >= 0)
        parts += [constant(term((power,))) for power in monomial if power not in signed]
        parts += [constant(ONE * abs(coefficient)), constant(term(signed) * (1 if coefficient > 0 else -1))]
    else:
        parts.append(constant(weight))
    groups: list[tuple[frozenset[Atom], list[Piecewise]]] = []
    for part in parts:
        variables, members, apart = variables_of(part), [part], []
        for group in groups:
            if variables.isdisjoint(group[0]) and (variables or group[0]):
                apart.append(group)
            else:
                variables, members = variables | group[0], group[1] + members
        groups = [*apart, (variables, members)]
    merged = [[piece for part in members for piece in part] for _, members in groups]
    return [constant(math.prod((w for _, w in ps), start=ONE), EVERYWHERE.union(*(r for r, _ in ps))) for ps in merged]


class Integrator:
    """Remembers its integrals. The searches for closed forms share one budget, which each question renews."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.left = budget.states // 2
        self._known: dict[tuple[Piecewise, bool], Real] = {}

    def renew(self, share: int = 2) -> None:
        self.left = self.budget.states // share

    def reduced(self, function: Piecewise, kept: frozenset[Atom] = frozenset(), signed: bool = False) -> Piecewise:
        if self.left < -self.budget.states // 10:
            return function
        with allowance(max(self.left * 3 // 4, self.budget.states // 300)) as meter:
            found = closest(function, kept, signed)
        self.left -= meter.spent
        return found

    def integral(self, factors: Iterable[Piecewise], signed: bool = False) -> Real:
        """Of a product. A signed one has to be absolutely integrable."""
        parts = [part for function in sorted(factors, key=hash) for part in separated(function)]
        return math.prod((self._connected(part, signed) for part in parts), start=ONE)

    def expectation(self, factors: Factors, value: Real) -> Real:
        """The integral of a product times a value that is absolutely integrable against it."""
        owner = {x: function for function in factors for x in variables_of(function)}
        groups: dict[frozenset[Piecewise | Atom], dict[Monomial, Real]] = {}
        for monomial, coefficient in value.terms.items():
            touched = frozenset(owner.get(x, x) for a, _ in monomial for x in a.variables)
            groups.setdefault(touched, {})[monomial] = term(monomial) * coefficient
        return total(
            self.integral(joined(factors, constant(total(terms.values()))), signed=True) for terms in groups.values()
        )

    def _connected(self, function: Piecewise, signed: bool) -> Real:
        if (function, signed) not in self._known:
            if all(not region and not weight.variables for region, weight in function):
                return total(weight for _, weight in function)
            self._known[function, signed] = total(self._solve(function, signed))
        return self._known[function, signed]

    def _solve(self, function: Piecewise, signed: bool) -> Iterator[Real]:
        found = self.reduced(function, signed=signed)
        if all(not region and not weight.variables for region, weight in found):
            yield from (weight for _, weight in found)
        elif len(function) > 1:
            # Each piece may close in an order of its own.
            yield from (self.integral([frozenset([piece])], signed) for piece in sorted(function, key=hash))
        elif any(finite_part(weight)[1] for _, weight in found):
            for region, weight in sorted(found, key=hash):
                finite, unbounded = finite_part(weight)
                yield self.integral([constant(finite, region)], signed)
                yield INFINITE * self.integral([constant(unbounded, region)], signed)
        else:
            yield self._enclosed(next(iter(function)), found, signed)

    def _enclosed(self, piece: tuple[Region, Real], reduced: Piecewise, signed: bool) -> Real:
        with ctx.workprec(BITS), allowance(1 << 62):
            limits = weight_limits(piece[1], signed)
            forms = [[Subdivision(*piece, limits, self.budget.digits)]]
            if reduced != {piece}:
                # A change of variable leaves a new one. With none, what is left is an average of the weight, or of 0.
                same = variables_of(reduced) <= variables_of([piece])
                wider = limits.hull(Range.of(0)) if same and not signed else LINE if signed else POSITIVE
                forms.insert(0, [Subdivision(*part, wider, self.budget.digits) for part in sorted(reduced, key=hash)])
        return atom("given", Enclosed(hash(piece), forms)).real
