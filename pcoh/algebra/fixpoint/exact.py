"""Exact least solutions: rationals, algebraic numbers and ∞, and rational functions where all cycles are linear."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from flint import ctx, fmpq

from pcoh.algebra.algebraic import Algebraic, Real, ball, common_field, least_positive_root
from pcoh.algebra.bounds import INFINITY, Infinity
from pcoh.algebra.budget import Exhausted, progress
from pcoh.algebra.fixpoint.factor import Factors
from pcoh.algebra.fixpoint.guess import guess
from pcoh.algebra.fixpoint.lumping import lump
from pcoh.algebra.fixpoint.newton import diverges, newton
from pcoh.algebra.fixpoint.structure import (
    Block,
    Terms,
    blocks,
    evaluate,
    is_linear,
    jacobian,
    localise,
    shrink,
)
from pcoh.algebra.fixpoint.sums import Fractions
from pcoh.algebra.linear import Diverges, Unproved, absorb, solve_linear
from pcoh.algebra.linear.work import ONE, ZERO, check_length
from pcoh.algebra.rational import RationalFunction, Weight

# The working precisions at which a solution is guessed, each with the degree that is looked for.
ATTEMPTS = ((128, 1), (384, 4), (1024, 8), (3072, 16), (6144, 32))
# The most operations of one exact elimination, and the most bits of all the values that are kept.
ELIMINATION = 200_000
MEMORY = 1 << 31
# No guess is tried at a precision that, times the monomials of the component, passes this.
GUESSING = 1_500_000
# Once so many components have been out of reach, only rational values are looked for.
SETBACKS = 4
# From so many unknowns on, a linear component of which one is used is solved for that one alone.
LARGE_CHAIN = 200
_WEIGHT = itemgetter(0)


class NeedsCells(Exhausted):
    """The value is not a rational function of the symbols that can be found for all their values at once."""


def exact_values(equations: Sequence[Terms], wanted: Sequence[int]) -> dict[int, Any]:
    """The value of each `wanted` unknown and of most that they need, or the `Exhausted` that put it out of reach."""
    uses = cache(lambda: Counter(wanted) + _uses(equations))
    values: dict[int, Any] = {}
    failed: set[int] = set()
    setbacks: set[Exhausted] = set()
    fractions = Fractions(values)
    bits = 0
    for steps, (block, cyclic) in enumerate(blocks(equations, wanted), 1):
        if not steps % 8192:
            progress.get()("solving", steps)
        try:
            if failed:
                _inherit(block, values, failed)
            if bits > MEMORY:
                raise Exhausted("the exact numbers would fill too much memory")
            patient = len(setbacks) < SETBACKS
            if not patient and Algebraic in map(type, _inputs(block, values)):
                raise Exhausted("too many algebraic numbers were out of reach")
            if cyclic:
                local, attempts = localise(block, values), ATTEMPTS if patient else ATTEMPTS[:1]
                inner = _uses(block.values()) if len(block) >= LARGE_CHAIN and _is_chain(local) else {}
                entries = [i for i in inner if i in block and uses()[i] > inner[i]]
                values.update(_from(entries[0], local) if len(entries) == 1 else solve_component(local, attempts))
            for i, terms in block.items():
                if not cyclic:
                    total = fractions.total(i, terms)
                    values[i] = evaluate(terms, values, ZERO) if total is None else total
                if i in values and not isinstance(values[i], Infinity):
                    check_length(2 * (length := values[i].height_bits()))
                    bits += length
        except Exhausted as stop:
            if not isinstance(stop, NeedsCells | Unproved):
                setbacks.add(stop)
            values.update(dict.fromkeys(block, stop.with_traceback(None)))
            failed.update(block)
        except TypeError:
            if not any(isinstance(x, RationalFunction) for x in _inputs(block, values)):
                raise
            values.update(dict.fromkeys(block, NeedsCells("irrational or infinite numbers meet symbols")))
            failed.update(block)
    return values


def _uses(equations: Iterable[Terms]) -> Counter[int]:
    return Counter([j for terms in equations for _, factors in terms for j in factors])


def _is_chain(block: Block) -> bool:
    return is_linear(block) and all(isinstance(weight, Weight) for terms in block.values() for weight, _ in terms)


def _from(entry: int, block: Block) -> dict[int, Any]:
    """One unknown of a linear component, as the weight of the paths from it. The others may be far longer in all."""
    places = {i: place for place, i in enumerate(dict.fromkeys((entry, *block)))}
    edges = [(places[i], places[js[0]] if js else len(block), w) for i in places for w, js in block[i]]
    sources, targets, weights = zip(*edges, strict=True)
    try:
        return {entry: absorb(len(block) + 1, sources, targets, weights, [len(block)])[0]}
    except Diverges:
        return {entry: INFINITY}


def _inputs(block: Block, values: dict[int, Any]) -> Iterable[Any]:
    return (x for terms in block.values() for w, js in terms for x in (w, *map(values.get, js)))


def _inherit(block: Block, values: dict[int, Any], failed: set[int]) -> None:
    for terms in block.values():
        for _, factors in terms:
            for j in failed.intersection(factors):
                raise values[j]


def solve_component(block: Block, attempts: Sequence[tuple[int, int]] = ATTEMPTS) -> dict[int, Any]:
    """The least solution of a strongly connected block in which no unknown is 0, and like terms are merged."""
    kinds = {type(weight) for terms in block.values() for weight, _ in terms}
    if Infinity in kinds:
        return dict.fromkeys(block, INFINITY)
    if is_linear(block):
        return _linear(block, Algebraic in kinds)
    if RationalFunction in kinds:
        raise NeedsCells("a non-linear equation has symbols")
    merged, copies = (block, {}) if Algebraic in kinds else lump(block)
    core, removed = shrink(merged)
    values = _univariate(*next(iter(core.items()))) if len(core) == 1 else _multivariate(core, attempts)
    for i, terms in (removed | copies).items():
        values[i] = evaluate(terms, values, ZERO)
    return values


def _linear(block: Block, algebraic: bool) -> dict[int, Any]:
    # A chain that loses no weight and can be left is left surely.
    constants = {i: weight for i, terms in block.items() for weight, js in terms if not js}
    if constants and not algebraic and all(sum(map(_WEIGHT, terms), ZERO) == ONE for terms in block.values()):
        return dict.fromkeys(block, ONE)
    matrix = {i: {js[0]: weight for weight, js in terms if js} for i, terms in block.items()}
    if len(block) == 1:
        [(i, row)] = matrix.items()
        if isinstance(row[i], fmpq):
            return {i: constants[i] / (1 - row[i]) if row[i] < 1 else INFINITY}
    if algebraic:
        factors = Factors(matrix, ONE, ELIMINATION)
        return (
            factors.solve(dict.fromkeys(block, ZERO) | constants)
            if factors.failed is None
            else dict.fromkeys(block, INFINITY)
        )
    places = {i: place for place, i in enumerate(block)}
    rows = [{places[j]: weight for j, weight in row.items()} for row in matrix.values()]
    try:
        (solution,) = solve_linear(rows, [{places[i]: b for i, b in constants.items() if b}])
    except Diverges:
        return dict.fromkeys(block, INFINITY)
    return dict(zip(block, solution, strict=True))


def _univariate(i: int, terms: Terms) -> dict[int, Any]:
    coefficients = [ZERO] * (1 + max(len(factors) for _, factors in terms))
    coefficients[1] = -ONE
    for weight, factors in terms:
        coefficients[len(factors)] += weight
    return {i: least_positive_root(coefficients) or INFINITY}


def _multivariate(block: Block, attempts: Sequence[tuple[int, int]]) -> dict[int, Any]:
    weights = [weight for terms in block.values() for weight, _ in terms]
    field = common_field(weights)
    for bits, degree in attempts:
        if bits > ATTEMPTS[0][0] and len(weights) * bits > GUESSING:
            break
        with ctx.workprec(bits):
            approximate: Block = {i: [(ball(w, bits), js) for w, js in terms] for i, terms in block.items()}
            iterate = newton(approximate)
            if diverges(approximate, iterate):
                return dict.fromkeys(block, INFINITY)
            if iterate.solve is None or not all(x > 0 for x in iterate.point.values()):
                continue
            # (I − J)⁻¹ magnifies rounding: at a critical solution, to half the bits.
            growth = iterate.solve(iterate.point)
            lost = max((growth[i] / x).mid() for i, x in iterate.point.items()).fmpq().ceil().bit_length()
            right = max(bits - lost, bits // 2) - 16
            candidate = guess(iterate.point, field, right, degree)
        if candidate is not None and is_least(block, candidate):
            return candidate
    raise Exhausted(f"{len(block):,} mutually recursive non-linear equations have no short solution of low degree")


def is_least(block: Block, x: dict[int, Real]) -> bool:
    """Whether x is the least solution of a component: a positive fixpoint at which J has spectral radius at most 1."""
    if not all(x[i] > 0 and evaluate(terms, x, ZERO) == x[i] for i, terms in block.items()):
        return False
    return contraction(block, x) is not None


def contraction(block: Block, x: dict[int, Real]) -> dict[int, Real] | None:
    """A vector v > 0 with J(x)·v ≤ v, for a component and x > 0; None if there is none."""
    matrix = jacobian(block, x)

    def holds(v: dict[int, Real]) -> bool:
        return all(v[i] > 0 and sum((a * v[j] for j, a in row.items()), ZERO) <= v[i] for i, row in matrix.items())

    for simple in dict.fromkeys(block, ONE), x:
        if holds(simple):  # type: ignore[arg-type]
            return simple  # type: ignore[return-value]
    with ctx.workprec(128):
        linear: Block = {i: [(ball(x[i], 128), ()), *((ball(a, 128), (j,)) for j, a in matrix[i].items())] for i in x}
        rounded: dict[int, Real] = {i: value.fmpq() for i, value in newton(linear).point.items()}
    if holds(rounded):
        return rounded
    factors = Factors(matrix, ONE, ELIMINATION)
    if factors.failed is None:
        return factors.solve(dict.fromkeys(block, ONE))
    if len(factors.remaining) > 1 or factors.failed:
        return None
    return factors.solve({i: fmpq(i in factors.remaining) for i in block})
