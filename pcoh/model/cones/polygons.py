"""Sums of polynomials on regions that affine inequalities cut out. Boundaries count, since an atom may lie on one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

from flint import fmpq
lazy import sympy

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import RationalFunction, Symbol, Weight
from pcoh.errors import PcohError
from pcoh.model.entries import ZERO, as_number, as_weight, plain
from pcoh.model.inequalities import negative_at
lazy from pcoh.algebra.numbers import to_sympy

# Where a kernel starts, where the first of two ends, where it ends; and two places between the ends of an interval.
SOURCE, MIDDLE, TARGET, _ALONG, _ACROSS = (Symbol(name, "parameter") for name in "rstuv")
CASES = 10_000


class Guard(NamedTuple):
    """form > 0, or form ≥ 0."""

    form: Weight
    strict: bool


type Region = frozenset[Guard]
type Terms = Sequence[tuple[Region, Weight]]


def at(weight: Weight, values: Mapping[Symbol, Weight]) -> Any:
    return weight.substitute(values) if isinstance(weight, RationalFunction) else weight


def slope(weight: Weight, x: Symbol) -> Any:
    return weight.derivative(x) if isinstance(weight, RationalFunction) else ZERO


def moved(region: Iterable[Guard], values: Mapping[Symbol, Weight]) -> list[Guard]:
    return [Guard(at(form, values), strict) for form, strict in region]


def _bounds(guards: Iterable[Guard], x: Symbol) -> tuple[list[Guard], list[Guard], list[Guard]]:
    """The lower bounds on x, the upper bounds, and the other guards."""
    found: tuple[list[Guard], list[Guard], list[Guard]] = [], [], []
    for form, strict in sorted(guards, key=str):
        if rate := slope(form, x):
            found[int(rate < 0)].append(Guard(-at(form, {x: ZERO}) / rate, strict))
        else:
            found[2].append(Guard(form, strict))
    return found


def is_empty(guards: Iterable[Guard]) -> bool:
    """By Fourier and Motzkin's elimination."""
    left: Any = set(guards)
    for x in SOURCE, MIDDLE, TARGET:
        lowers, uppers, others = _bounds(left, x)
        left = {*others, *(Guard(b.form - a.form, a.strict or b.strict) for a, b in product(lowers, uppers))}
    return any(form < 0 or (strict and form == 0) for form, strict in left)


def region_of(guards: Iterable[Guard]) -> Region | None:
    """Without the guards that the others imply; None if it is empty."""
    if is_empty(kept := set(guards)):
        return None
    for guard in sorted(kept, key=str):
        if is_empty([*kept - {guard}, Guard(-guard.form, not guard.strict)]):
            kept.remove(guard)
    scales = ((next(filter(None, (slope(g.form, x) for x in (SOURCE, MIDDLE, TARGET)))), g) for g in kept)
    return frozenset(Guard(g.form / abs(scale), g.strict) for scale, g in scales)


def slices(region: Iterable[Guard], x: Symbol) -> Iterator[tuple[Region, Weight, Weight]]:
    """Disjoint regions of the other variables, each with the ends between which x then runs."""
    lowers, uppers, others = _bounds(region, x)
    if not lowers or not uppers:
        raise PcohError("a density must be 0 outside a bounded interval: a polynomial has infinite mass otherwise")
    for (i, (lower, _)), (j, (upper, _)) in product(enumerate(lowers), enumerate(uppers)):
        guards = [*others, Guard(upper - lower, True)]
        guards += [Guard(lower - other.form, k < i) for k, other in enumerate(lowers)]
        guards += [Guard(other.form - upper, k < j) for k, other in enumerate(uppers)]
        if (found := region_of(guards)) is not None:
            yield found, lower, upper


def integral(polynomial: Weight, x: Symbol, lower: Weight, upper: Weight) -> Any:
    """By Taylor's formula at the lower end."""
    total, power, k = ZERO, upper - lower, 1
    while polynomial != ZERO:
        total, polynomial, k = total + at(polynomial, {x: lower}) * power, slope(polynomial, x), k + 1
        power = power * (upper - lower) / k
    return total


def on_line(terms: Terms, x: Symbol) -> Iterator[tuple[fmpq | None, fmpq | None, Weight]]:
    """The sum of terms whose regions are in x alone: on each open interval between cuts, and at each cut."""
    cuts: list[Any] = sorted({bound.form for region, _ in terms for side in _bounds(region, x)[:2] for bound in side})

    def total(inside: fmpq) -> Any:
        return sum((weight for region, weight in terms if not is_empty(moved(region, {x: inside}))), ZERO)

    for lower, upper in pairwise([None, *cuts, None]):
        yield lower, upper, total(_within(lower, upper, fmpq(1, 2)))
        if upper is not None:
            yield upper, upper, at(total(upper), {x: upper})


def _within(lower: Any, upper: Any, u: Any) -> Any:
    """A bijection from the u in (0, 1) to an open interval."""
    if lower is not None and upper is not None:
        return lower + (upper - lower) * u
    right, left = u / (1 - u), (u - 1) / u
    return lower + right if lower is not None else upper + left if upper is not None else left + right


def negative_point(terms: Terms, x: Symbol) -> fmpq | None:
    """A value of x at which the sum is negative, for some value in (0, 1) of any other symbol."""
    for lower, upper, weight in on_line(terms, x):
        place = _within(lower, upper, RationalFunction.of(_ALONG))
        if (where := negative_at(at(weight, {x: place}))) is not None:
            found: fmpq = at(place, {_ALONG: where.get(_ALONG, fmpq(1, 2))})
            return found
    return None


def require_non_negative(region: Region, weight: Weight, density: bool) -> None:
    parts: Terms = [(region, weight)]
    if density:
        across = RationalFunction.of(_ACROSS)
        parts = [(part, at(weight, {TARGET: _within(a, b, across)})) for part, a, b in slices(region, TARGET)]
    try:
        if any(negative_point([part], SOURCE) is not None for part in parts):
            raise PcohError("a weight or a density cannot be negative")
    except Exhausted as stop:
        raise PcohError(f"a density was not proved to be non-negative: {stop}") from None


def polynomial_of(expression: Any, names: Mapping[Any, Symbol], degree: int | None = None) -> Weight:
    expression = to_sympy(as_number(expression))
    renamed = {sympy.Symbol(old.name): sympy.Symbol(new.name) for old, new in names.items()}
    weight = as_weight(expression.xreplace(renamed)) if expression.free_symbols <= renamed.keys() else None
    if isinstance(weight, RationalFunction):
        fits = weight.denominator.is_constant() and (degree is None or weight.numerator.total_degree() <= degree)
        weight = weight if fits else None
    if weight is None:
        kind = "affine" if degree == 1 else "a polynomial"
        raise PcohError(f"{expression} must be {kind} in {', '.join(map(str, names)) or 'nothing'}, over the rationals")
    return weight


def terms_of(expression: Any, names: Mapping[Any, Symbol]) -> list[tuple[Region, Weight]]:
    """A SymPy expression with `Piecewise`, `Min`, `Max` or `Abs`, as polynomials on disjoint regions."""
    if not isinstance(expression, sympy.Expr):
        return [(frozenset(), polynomial_of(expression, names))]
    found: list[tuple[Region, Weight]] = []
    pending: list[tuple[Region, Any]] = [(frozenset(), plain(expression))]
    for _ in range(CASES):
        if not pending:
            return found
        region, expression = pending.pop()
        kinds = sympy.core.relational.Relational, sympy.Min, sympy.Max, sympy.Abs
        part = next((part for part in sympy.postorder_traversal(expression) if isinstance(part, kinds)), None)
        if part is None:
            if (weight := polynomial_of(0 if expression is sympy.nan else expression, names)) != ZERO:
                found.append((region, weight))
            continue
        if isinstance(part, sympy.Abs):
            difference, values = part.args[0], [-part.args[0], sympy.S.Zero, part.args[0]]
        elif part.is_Relational:
            difference, values = part.lhs - part.rhs, [part.func(side, 0) for side in (-1, 0, 1)]
        else:
            a, b, *others = part.args
            low, high = (part.func(x, *others) for x in ((a, b) if isinstance(part, sympy.Min) else (b, a)))
            difference, values = a - b, [low, low, high]
        form = polynomial_of(difference, names, 1)
        if values[1] in (values[0], values[2]):
            left = values[1] == values[0]
            sides = [([Guard(-form, not left)], values[0]), ([Guard(form, left)], values[2])]
        else:
            guards = [Guard(-form, True)], [Guard(form, False), Guard(-form, False)], [Guard(form, True)]
            sides = list(zip(guards, values, strict=True))
        for added, value in sides:
            if (smaller := region_of([*region, *added])) is not None:
                pending.append((smaller, expression.xreplace({part: value})))
    raise PcohError(f"an expression has more than {CASES:,} cases")
