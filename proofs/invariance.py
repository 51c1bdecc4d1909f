"""Invariance: ⟦M⟧ = Σ Prob(M, N)·⟦N⟧, at every type.

The step is taken by the reduction rules, and each term is then compiled on its own.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, pairwise
from typing import Any, Literal

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted, progress
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.numbers import INFINITY, Bounds, Number, add, is_zero, multiply, substitute
from pcoh.algebra.rational import RationalFunction, Symbol, Weight
from pcoh.model.points import Interval, Point, order, size
from pcoh.proofs.adequacy import Comparison, Verdict, compare
from pcoh.semantics.compiler.core import Core
from pcoh.semantics.compiler.lower import lower
from pcoh.semantics.meaning.application import is_observable, space, whole_type
from pcoh.semantics.meaning.closed_form import Analytic, Tail
from pcoh.semantics.meaning.function import Function
from pcoh.semantics.meaning.ground import Ground
from pcoh.semantics.meaning.methods import ground_meaning
from pcoh.semantics.reduction.steps import step
from pcoh.semantics.syntax.terms import TypedProgram
from pcoh.semantics.syntax.types import NAT, REAL, Arrow, F, Product, Recursive, Sum, Type, U

ENTRIES = 30
MOST_REDUCTS = 1000
# The reducts share one budget, but each has at least this part of it.
_LEAST_SHARE = 50
# The search for non-zero entries has this part of a term's budget.
_SEARCH = 5
# Where the web cannot be listed: how many points are tried for each entry that is wanted, and where the line is cut.
_TRIES = 20
_CUTS = (None, fmpq(-1), fmpq(0), fmpq(1, 4), fmpq(1, 2), fmpq(1), fmpq(2), None)


@dataclass(frozen=True)
class Check:
    """When entries are compared, no entry up to `size` is left out: those not in `rows` are 0 on both sides."""

    reducts: list[tuple[TypedProgram, Weight]]
    method: Literal["distributions", "closed forms", "entries"]
    verdict: Verdict
    rows: list[Comparison]
    size: int | None = None


def check_invariance(program: TypedProgram, budget: Budget, entries: int = ENTRIES) -> Check:
    """Without whole answers to compare, each term's first `entries` non-zero entries are. Raises Exhausted."""
    reducts = step(program, MOST_REDUCTS)
    weights = [weight for _, weight in reducts]
    share = replace(budget, states=max(1, budget.states // min(len(reducts), _LEAST_SHARE)))
    terms = [(lower(program), budget), *((lower(reduct), share) for reduct, _ in reducts)]
    if is_observable(terms[0][0]):
        return Check(reducts, "distributions", *_distributions(terms, weights))
    functions = [Function(*term) for term in terms]
    if forms := _closed_forms(functions):
        verdict, rows = compare(Ground(forms[0]), _mixture(weights, forms[1:]))
        if verdict != "consistent":
            return Check(reducts, "closed forms", verdict, rows)
    if (web := _natural_web(terms[0][0])) is None:
        rows, whole = _entries(functions, weights, entries)
    else:
        rows, whole = _sampled(functions, weights, islice(web, _TRIES * entries), entries), -1
    violated = any(row.verdict == "violated" for row in rows)
    return Check(reducts, "entries", "violated" if violated else "consistent", rows, whole)


def _sum(weights: Sequence[Weight], numbers: Sequence[Number]) -> Number:
    return add(*(multiply(weight, number) for weight, number in zip(weights, numbers, strict=True)))


def _distributions(terms: Sequence[tuple[Core, Budget]], weights: Sequence[Weight]) -> tuple[Verdict, list[Comparison]]:
    meanings = [ground_meaning(*term) for term in terms]
    verdict, rows = compare(meanings[0], _mixture(weights, [meaning.distribution for meaning in meanings[1:]]))
    if verdict == "consistent" and whole_type(terms[0][0]) == F(REAL):
        # Atoms say little about a measure that has a density.
        for lower_end, upper_end in pairwise(_CUTS):
            interval = Interval(lower_end, upper_end)
            left, *right = (
                _within(core, meaning, interval) for (core, _), meaning in zip(terms, meanings, strict=True)
            )
            rows.insert(-1, Comparison(interval, left, _sum(weights, right)))
    return "violated" if any(row.verdict == "violated" for row in rows) else verdict, rows


def _within(program: Core, meaning: Ground, interval: Interval) -> Number:
    if program.is_continuous:
        return meaning.at(interval)
    atoms = meaning.distribution
    inside = [n for x, n in atoms.outcomes.items() if x in interval]
    return add(*inside, fmpq() if atoms.complete else Bounds(fmpq(), INFINITY))


def _mixture(weights: Sequence[Weight], parts: Sequence[Distribution]) -> Ground:
    points = {point: None for part in parts for point in part.outcomes}
    outcomes = {point: _sum(weights, [part[point] for part in parts]) for point in points}
    elsewhere = _sum(weights, [part.elsewhere for part in parts])
    return Ground(Distribution(outcomes, _sum(weights, [part.mass for part in parts]), elsewhere=elsewhere))


def _closed_forms(functions: Sequence[Function]) -> list[Distribution] | None:
    """All in the same symbols: terms name their arguments differently, and cut a nat off at different places."""
    forms: list[Analytic] = []
    for function in functions:
        if not isinstance(function.analytic, Analytic) or not function.analytic.result.distribution.complete:
            return None
        forms.append(function.analytic)
    finest = [max(choices, key=len) for choices in zip(*(form.entries for form in forms), strict=True)]
    symbols = [symbol for argument in finest for symbol in argument.values()]
    if len(set(symbols)) < len(symbols):
        # Two terms gave one name to different arguments.
        finest = [
            {point: replace(symbol, name=f"{symbol.name}_{position}") for point, symbol in argument.items()}
            for position, argument in enumerate(finest)
        ]
    try:
        return [_mapped(form.result.distribution, _renaming(form, finest)) for form in forms]
    except Exhausted:
        return None


def _renaming(form: Analytic, finest: Sequence[dict[Any, Symbol]]) -> Callable[[Number], Number]:
    values: dict[Symbol, Weight] = {}
    for own, common in zip(form.entries, finest, strict=True):
        for point, symbol in own.items():
            covered = [a for a in common if isinstance(a, Tail) or a not in own] if isinstance(point, Tail) else [point]
            values[symbol] = sum((RationalFunction.of(common[a]) for a in covered), fmpq())
    changed = {symbol: value for symbol, value in values.items() if value != RationalFunction.of(symbol)}
    return partial(substitute, values=changed) if changed else lambda number: number


def _mapped(distribution: Distribution, function: Callable[[Number], Number]) -> Distribution:
    return Distribution({point: function(n) for point, n in distribution.outcomes.items()}, function(distribution.mass))


def _entries(functions: Sequence[Function], weights: Sequence[Weight], wanted: int) -> tuple[list[Comparison], int]:
    listings = [
        Function(each.program, replace(each.budget, states=each.budget.states // _SEARCH)).smallest(wanted)
        for each in functions
    ]
    points = sorted(sorted({point for found, _ in listings for point in found}, key=order), key=size)
    whole = min(whole for _, whole in listings)
    rows: list[Comparison] = []
    for position, point in enumerate(points):
        if position >= wanted and size(point) > whole:
            break
        progress.get()("comparing entries", position)
        left, *right = (
            found[point] if point in found else fmpq() if size(point) <= listed else function.entry(point)
            for function, (found, listed) in zip(functions, listings, strict=True)
        )
        rows.append(Comparison(point, left, _sum(weights, right)))
    return rows, whole


def _natural_web(program: Core) -> Iterable[Point] | None:
    """A web with reals cannot be listed, but its points that have whole numbers for them can. None if it has none."""
    type = _natural(whole_type(program))
    datatypes = {
        name: {label: tuple(map(_natural, fields)) for label, fields in cases.items()}
        for name, cases in program.datatypes.items()
    }
    if (type, datatypes) == (whole_type(program), program.datatypes):
        return None
    return space(type, replace(program, datatypes=datatypes)).web


def _sampled(
    functions: Sequence[Function], weights: Sequence[Weight], points: Iterable[Point], wanted: int
) -> list[Comparison]:
    rows: list[Comparison] = []
    for point in points:
        left, *right = (function.entry(point) for function in functions)
        if not all(map(is_zero, (left, *right))):
            rows.append(Comparison(point, left, _sum(weights, right)))
        if len(rows) == wanted:
            break
    return rows


def _natural(type: Type) -> Type:
    match type:
        case Product(a, b) | Sum(a, b) | Arrow(a, b):
            return type.__class__(_natural(a), _natural(b))
        case U(a) | F(a):
            return type.__class__(_natural(a))
        case Recursive(name, body):
            return Recursive(name, _natural(body))
    return NAT if type == REAL else type
