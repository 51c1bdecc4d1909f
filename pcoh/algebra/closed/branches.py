"""The branch that a least solution takes in each cell of the parameters.

Every weight is positive in the box, so a least solution is continuous wherever it stays finite. While the pivots of
I − J keep their signs, the implicit function theorem makes it analytic too: on a connected set where they do, it is one
algebraic function, which its germ at any point names. Solving at a point shows the polynomials that must not vanish,
the walls; the box is cut along them, and each cell is solved in turn, until no new wall appears.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import prod
from typing import Any, NamedTuple

from flint import fmpq

from pcoh.algebra.bounds import INFINITY, Infinity
from pcoh.algebra.closed.cells import factors, powers, samples, walls
from pcoh.algebra.closed.form import NoClosedForm, Operation
from pcoh.algebra.closed.germs import Germ, Point, Unlucky, solution_germs, value_at
from pcoh.algebra.fixpoint.exact import solve_component
from pcoh.algebra.fixpoint.factor import Factors
from pcoh.algebra.fixpoint.lumping import lump
from pcoh.algebra.fixpoint.structure import Block, blocks, evaluate, is_linear, jacobian, localise, shrink
from pcoh.algebra.numbers import on_extended
from pcoh.algebra.radicals import least_trinomial_root
from pcoh.algebra.rational import RationalFunction, Symbols, Weight, polynomials, quotient, symbols_of

ATTEMPTS = 8
# The most unknowns that resultants are tried on, and the most monomials that are solved in germs.
CORE, MONOMIALS = 6, 20_000


@dataclass
class Site:
    """A point, and the walls found at it. `escapes` records a non-linear component with no finite solution."""

    point: Point
    walls: set[RationalFunction] = field(default_factory=set)
    escapes: bool = False

    def keep_sign(self, germ: Germ) -> None:
        """Make sure that the germ, with its indeterminates at 0, is nowhere 0 in the cell, or everywhere."""
        coefficients: list[Weight] = list(germ.minimal)
        symbols = symbols_of(coefficients)
        for index in range(len(coefficients)):
            bottom = polynomials(coefficients[index], symbols)[1]
            coefficients = [c * quotient(symbols, bottom, bottom**0) for c in coefficients]
        for symbol in symbols_of(coefficients):
            if symbol.kind == "indeterminate":
                parts = [powers(c, symbol) if c else {} for c in coefficients]
                lowest = min(k for part in parts for k in part)
                coefficients = [part.get(lowest, fmpq()) for part in parts]
        self.walls |= walls([next(c for c in coefficients if c)])

    def avoid(self, weights: Iterable[Weight]) -> None:
        """Make sure that no factor of the weights vanishes in the cell, for indeterminates from 0 to the point."""
        for factor in {factor for weight in weights for factor in factors(weight)}:
            small = {symbol: 0 for symbol in factor.symbols if symbol.kind == "indeterminate"}
            if len(factor.numerator) == 1:
                continue
            if not (constant := factor.substitute(small)):
                raise NoClosedForm("its formula in radicals changes branch arbitrarily near to 0")
            self.walls |= walls([constant])
            rest = (factor - constant) / (value_at(constant, self.point) or 1)
            if isinstance(rest, RationalFunction):
                rest = rest.substitute({s: x for s, x in self.point.items() if s not in small})
            if isinstance(rest, RationalFunction):
                sizes = rest.numerator.context().from_dict({m: abs(c) for m, c in rest.numerator.terms()})
                if value_at(quotient(rest.symbols, sizes, rest.denominator), self.point) >= 1:
                    raise Unlucky


class Solution:
    """The least solution of some equations. It remembers its germs at the points where it was asked for them."""

    def __init__(self, equations: Block) -> None:
        self.equations = equations
        self._germs: dict[tuple[fmpq, ...], tuple[dict[int, Any], Site]] = {}

    @cached_property
    def weights(self) -> set[RationalFunction]:
        return {w for terms in self.equations.values() for w, _ in terms if isinstance(w, RationalFunction)}

    @cached_property
    def symbols(self) -> Symbols:
        return symbols_of(self.weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return Solution, (self.equations,)

    def germs(self, site: Site) -> dict[int, Any]:
        key = tuple(site.point[symbol] for symbol in self.symbols)
        if key not in self._germs:
            own = Site(dict(zip(self.symbols, key, strict=True)))
            self._germs[key] = self._solve(own), own
        values, own = self._germs[key]
        site.walls |= own.walls
        site.escapes |= own.escapes
        return values

    def _solve(self, site: Site) -> dict[int, Any]:
        if sum(map(len, self.equations.values())) > MONOMIALS:
            raise NoClosedForm(f"its equations have more than {MONOMIALS:,} terms")
        site.avoid({quotient(w.symbols, w.denominator, w.denominator**0) for w in self.weights})
        values: dict[int, Any] = {}
        for block, cyclic in blocks(self.equations, self.equations):
            merged, copies = lump(block) if cyclic else (block, {})
            rest: Block = {i: [(Germ.of(w, site.point), js) for w, js in terms] for i, terms in merged.items()}
            if cyclic:
                local = localise(rest, values)
                if any(isinstance(w, Infinity) for terms in local.values() for w, _ in terms):
                    values |= dict.fromkeys(block, INFINITY)
                    continue
                core, rest = shrink(local)
                values |= _linear(core, site) if is_linear(core) else _nonlinear(core, site)
            for i, terms in (rest | copies).items():
                values[i] = evaluate(terms, values, Germ.of(0, site.point))
        return values


def _pivots(matrix: dict[int, dict[int, Any]], site: Site) -> Factors:
    factored = Factors(matrix, Germ.of(1, site.point), MONOMIALS)
    for pivot in [pivot for _, pivot, _, _ in factored.steps] + [factored.failed] * (factored.failed is not None):
        site.keep_sign(pivot)
    return factored


def _infinite(block: Block, causes: Iterable[Germ]) -> dict[int, Any]:
    if any(symbol.kind == "indeterminate" for germ in causes for symbol in symbols_of(germ.minimal)):
        raise Unlucky
    return dict.fromkeys(block, INFINITY)


def _linear(block: Block, site: Site) -> dict[int, Any]:
    matrix, zero = jacobian(block, {}), Germ.of(0, site.point)
    factored = _pivots(matrix, site)
    if factored.failed is not None:
        return _infinite(block, [factored.failed])
    return factored.solve({i: sum((w for w, js in terms if not js), zero) for i, terms in block.items()})


def _nonlinear(block: Block, site: Site) -> dict[int, Any]:
    if len(block) > CORE:
        raise NoClosedForm(f"{len(block):,} non-linear equations with symbols depend on one another")
    values = solve_component({i: [(w.value, js) for w, js in terms] for i, terms in block.items()})
    weights = [w for terms in block.values() for w, _ in terms]
    zero = Germ.of(0, site.point)
    degrees = {len(js) for terms in block.values() for _, js in terms}
    k = max(degrees)
    # The shape x = c + bx + axᵏ, whose solution has a formula of its own.
    trinomial = len(block) == 1 and degrees <= {0, 1, k}
    c, b, a = (sum((w for ts in block.values() for w, js in ts if trinomial and len(js) == n), zero) for n in (0, 1, k))
    if INFINITY in values.values():
        if symbols_of(c for w in weights for c in w.minimal):
            _infinite(block, weights)
            if not trinomial:
                raise NoClosedForm("the parameters for which a non-linear equation has no solution were not found")
            site.keep_sign(b - 1)
            site.keep_sign(_power(-b + 1, k) * (k - 1) ** (k - 1) - a * _power(c, k - 1) * k**k)
            site.escapes = True
        return values
    germs = solution_germs(block, values, site.point)
    if _pivots(jacobian(block, germs), site).failed is not None:
        # Critical all over the cell. With no implicit function, the fixpoint is checked, and its branches kept apart.
        if any(evaluate(terms, germs, zero) != germs[i] for i, terms in block.items()):
            raise Unlucky
        for germ in germs.values():
            site.keep_sign(sum((_power(germ, n - 1) * (n * w) for n, w in enumerate(germ.minimal) if n), zero))
    if trinomial:
        return {i: germ.made(partial(least_trinomial_root, k), a, b, c) for i, germ in germs.items()}
    return germs


def _power(germ: Germ, exponent: int) -> Any:
    return prod([germ] * exponent, start=Germ.of(1, germ.point))


class Unknown(NamedTuple):
    solution: Solution
    number: int


def run(program: Sequence[Any], leaf: Callable[[Any], Any], fold: Callable[[Any, list[Any]], Any]) -> Any:
    stack: list[Any] = []
    for step in program:
        if isinstance(step, Operation):
            stack[-step.arity :] = [fold(step.function, stack[-step.arity :])]
        else:
            stack.append(leaf(step))
    return stack[0]


def germ_of(program: Sequence[Any], site: Site) -> Any:
    """A germ, or an infinity."""

    def leaf(step: Any) -> Any:
        return step.solution.germs(site)[step.number] if isinstance(step, Unknown) else Germ.of(step, site.point)

    def fold(function: Any, operands: list[Any]) -> Any:
        if any(isinstance(x, Infinity) for x in operands):
            for x in operands:
                if isinstance(x, Germ):
                    site.keep_sign(x)
        return Germ.of(on_extended(function, operands), site.point)

    return run(program, leaf, fold)


def over_cells[Result](
    symbols: Symbols, compute: Callable[[Site], Result]
) -> tuple[list[tuple[Site, Result]], set[RationalFunction]]:
    """What `compute` gives at a site in each cell, and the walls of the cells."""
    parameters = tuple(symbol for symbol in symbols if symbol.kind == "parameter")
    small = [symbol for symbol in symbols if symbol.kind == "indeterminate"]
    known: set[RationalFunction] = set()
    attempt = 0
    while attempt < ATTEMPTS:
        near = {symbol: fmpq(1, (7 + 4 * k + k * k) * len(small) << attempt**2) for k, symbol in enumerate(small)}
        sites = [Site({**point, **near}) for point in samples(known, parameters, attempt)]
        try:
            results = [(site, compute(site)) for site in sites]
        except Unlucky:
            attempt += 1
            continue
        if all(site.walls <= known for site in sites):
            return results, known
        known = known.union(*(site.walls for site in sites))
    raise NoClosedForm("its power series was not found to converge near 0")
