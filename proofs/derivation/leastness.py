"""For each recursive component of a system, the facts that show its solution to be the least."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any, Literal

from flint import fmpq, fmpq_mpoly_ctx, fmpq_poly
lazy import sympy

from pcoh.algebra.algebraic import Algebraic, Real, roots
from pcoh.algebra.budget import Exhausted
from pcoh.algebra.fixpoint.exact import contraction
from pcoh.algebra.fixpoint.structure import Block, blocks, evaluate, is_linear, jacobian, localise
from pcoh.algebra.numbers import Bounds, Infinity, Number, add, multiply, to_sympy
from pcoh.algebra.rational import RationalFunction
from pcoh.algebra.solve import least_solution
from pcoh.algebra.system import System

# So many components are described, each by so many of its unknowns, unless all are needed for the Jacobian.
DESCRIBED, FEW = 6, 4
_LARGEST_JACOBIAN = 200
_MOST_DEGREE = 9


@dataclass(frozen=True)
class Component:
    """For one unknown, `polynomial` is its equation once the others are known, and `slope` the derivative there.

    For several non-linear ones `direction` is a vector v > 0, and `image` is J·v. `fixpoints`, where they are known,
    are all the finite non-negative ones; or with symbols all the roots, of any sign.
    """

    members: list[int]
    kind: Literal["linear", "non-linear", "infinite", "enclosed"]
    polynomial: dict[int, Number] | None = None
    slope: Number | None = None
    direction: list[Real] | None = None
    image: list[Real] | None = None
    fixpoints: Sequence[Sequence[Number]] | None = None


@dataclass(frozen=True)
class Solution:
    """`values` has the wanted unknowns and those that `components` mention. `others` says, of each recursive component
    that is not described, whether it is linear."""

    values: dict[int, Number]
    mass: Number
    components: list[Component]
    others: list[bool]
    has_substitutions: bool


def solve(system: System, results: Sequence[int], digits: int) -> Solution:
    """Raises Exhausted."""
    parts = list(blocks(system.equations, results))
    cycles = [(block, _is_linear(block)) for block, is_cycle in parts if is_cycle]
    wanted = set(results)
    for block, linear in cycles[:DESCRIBED]:
        wanted.update(sorted(block)[:FEW])
        if len(block) == 1 or (not linear and len(block) <= _LARGEST_JACOBIAN):
            wanted.update(j for terms in block.values() for _, factors in terms for j in factors)
    whole = System([*system.equations], [*system.subprobabilities])
    total = whole.unknown(*((fmpq(1), (x,)) for x in results))
    whole.subprobabilities += [[total]] * bool(system.subprobabilities)
    *found, mass = least_solution(whole, [*wanted, total], digits)
    values = dict(zip(wanted, found, strict=True))
    described = [_component(block, values) for block, _ in cycles[:DESCRIBED]]
    return Solution(values, mass, described, [linear for _, linear in cycles[DESCRIBED:]], len(cycles) < len(parts))


def _is_linear(block: Block) -> bool:
    return is_linear({i: [(w, tuple(j for j in js if j in block)) for w, js in terms] for i, terms in block.items()})


def _component(block: Block, values: dict[int, Number]) -> Component:
    members = sorted(block)
    own = [values[i] for i in members if i in values]
    if any(isinstance(x, Infinity) for x in own):
        return Component(members, "infinite")
    if any(isinstance(x, Bounds) for x in own):
        return Component(members, "enclosed")
    found = Component(members, "linear" if _is_linear(block) else "non-linear")
    with suppress(Exhausted):
        if len(members) == 1:
            return _single(found, block, values)
        numbers = [values.get(j) for terms in block.values() for _, factors in terms for j in factors]
        numbers += (weight for terms in block.values() for weight, _ in terms)
        if found.kind == "non-linear" and all(isinstance(n, fmpq | Algebraic) for n in numbers):
            return _several(found, localise(block, values), {i: values[i] for i in members})
    return found


def _single(found: Component, block: Block, values: dict[int, Number]) -> Component:
    [(i, terms)] = block.items()
    polynomial: dict[int, Number] = {}
    for weight, factors in sorted(terms, key=lambda term: term[1].count(i)):
        term = multiply(weight, *(values[j] for j in factors if j != i))
        polynomial[factors.count(i)] = add(polynomial.get(factors.count(i), fmpq()), term)
    found = replace(found, polynomial=polynomial)
    if found.kind == "linear":
        return replace(found, slope=polynomial[1])
    coefficients: list[Any] = [polynomial.get(k, fmpq()) for k in range(max(polynomial) + 1)]
    few = len(coefficients) <= _MOST_DEGREE + 1
    if all(isinstance(n, fmpq | Algebraic) for n in coefficients):
        slope = add(*(multiply(fmpq(k), a, *[values[i]] * (k - 1)) for k, a in polynomial.items() if k))
        found = replace(found, slope=slope)
    if few and all(isinstance(n, fmpq) for n in coefficients):
        fixpoints = roots((fmpq_poly(coefficients) - fmpq_poly([0, 1])).numer())
        return replace(found, fixpoints=[[x] for x in sorted(fixpoints) if x > 0])
    if few and all(isinstance(n, fmpq | RationalFunction) for n in coefficients):
        return replace(found, fixpoints=_symbolic_roots(coefficients))
    return found


def _symbolic_roots(coefficients: Sequence[Number]) -> list[list[Number]] | None:
    """All the roots of f(x) − x, if it has only linear and quadratic factors."""
    x = sympy.Dummy("x")
    difference = sum(to_sympy(a) * x**k for k, a in enumerate(coefficients)) - x
    factors = [sympy.Poly(factor, x) for factor, _ in sympy.factor_list(sympy.numer(sympy.together(difference)))[1]]
    if any(factor.degree() > 2 for factor in factors):
        return None
    return [[root] for factor in factors for root in sympy.roots(factor)]


def _several(found: Component, block: Block, x: dict[int, Any]) -> Component:
    if (v := contraction(block, x)) is not None:
        matrix = jacobian(block, x)
        image = [sum((a * v[j] for j, a in matrix[i].items()), fmpq()) for i in found.members]
        found = replace(found, direction=[v[i] for i in found.members], image=image)
    rational = all(isinstance(weight, fmpq) for terms in block.values() for weight, _ in terms)
    degree = prod(max(len(factors) for _, factors in terms) for terms in block.values())
    with suppress(Exhausted):
        if len(block) == 2 and rational and degree <= _MOST_DEGREE:
            return replace(found, fixpoints=_pairs(block, found.members))
    return found


def _pairs(block: Block, members: list[int]) -> list[tuple[Real, ...]] | None:
    """Each coordinate of a solution of two equations is a root of their resultant in the other."""
    ring = fmpq_mpoly_ctx.get(("x", 2))
    unknowns = dict(zip(members, ring.gens(), strict=True))
    one, other = (evaluate(block[i], unknowns, ring.constant(0)) - unknowns[i] for i in members)
    candidates = []
    for kept in 0, 1:
        terms = {powers[kept]: c for powers, c in one.resultant(other, 1 - kept).terms()}
        if not terms:
            return None
        resultant = fmpq_poly([terms.get(k, 0) for k in range(max(terms) + 1)])
        candidates.append(sorted(root for root in roots(resultant.numer()) if root > 0))
    points = (dict(zip(members, pair, strict=True)) for pair in product(*candidates))
    return [tuple(x.values()) for x in points if all(evaluate(block[i], x, fmpq()) == x[i] for i in members)]
