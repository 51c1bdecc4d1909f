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
from pcoh.algebra.integration.ranges import LINE, POSITIVE, Range
from pcoh.algebra.integration.reals import ONE, Atom, Monomial, Real, atom, term, total
from pcoh.algebra.integration.subdivision import Subdivision, weight_limits
from pcoh.algebra.integration.work import allowance

# A product of functions, no two of which share a variable.
Factors = frozenset[Piecewise]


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
        parts += [constant(term((power,))) for power in monomial] + [constant(ONE * coefficient)]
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
    return [
        constant(
            math.prod((w for p in members for _, w in p), start=ONE),
            EVERYWHERE.union(*(r for p in members for r, _ in p)),
        )
        for _, members in groups
    ]


class Integrator:
    """Remembers its integrals. The search for closed forms shares one budget, and each search has a little of its own."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.left = budget.states
        self._known: dict[tuple[Piecewise, bool], Real] = {}

    def renew(self) -> None:
        self.left = self.budget.states

    def reduced(self, function: Piecewise, kept: frozenset[Atom] = frozenset(), signed: bool = False) -> Piecewise:
        with allowance(max(self.left * 3 // 4, self.budget.states // 200)) as meter:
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
