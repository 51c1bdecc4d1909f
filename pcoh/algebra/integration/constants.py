"""Constants that are only enclosed, and expressions as the numbers that results are made of."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from flint import arb, ctx, fmpq
lazy import sympy

from pcoh.algebra.bounds import INFINITY, Bounds, End, Infinity, end_below
from pcoh.algebra.budget import Budget
from pcoh.algebra.integration.balls import sign
from pcoh.algebra.integration.functions import INFINITE, expand, exponent_of, simplified
from pcoh.algebra.integration.pieces import BITS
from pcoh.algebra.integration.ranges import INF, LINE, NOTHING, POSITIVE, UNIT, Range, Ranges
from pcoh.algebra.integration.reals import Atom, Monomial, Real, atom, real
from pcoh.algebra.integration.subdivision import Subdivision
from pcoh.algebra.numbers import Number, enclosure, to_sympy

_NO_CLOSED_FORM = "an integral has no closed form that was found, so it is enclosed by subdivision"
_FIRST_ROUND = 2000


class Given:
    """A constant that expressions do not look into. `name` stands in for its hash, so that runs repeat."""

    def __init__(self, name: int, number: Number) -> None:
        self.name, self.number = name, number

    def __hash__(self) -> int:
        return self.name

    def range(self) -> Range:
        bounds = enclosure(self.number, ctx.prec // 3)
        lower, upper = (end if isinstance(end, Infinity) else Range.of(end) for end in (bounds.lower, bounds.upper))
        return Range(
            -INF if isinstance(lower, Infinity) else lower.lower, INF if isinstance(upper, Infinity) else upper.upper
        )


class Enclosed(Given):
    """An integral, as several sums of subdivisions that each enclose it."""

    def __init__(self, name: int, forms: Sequence[Sequence[Subdivision]]) -> None:
        super().__init__(name, Bounds(-INFINITY, INFINITY, _NO_CLOSED_FORM))
        self.forms = forms
        self.rounds = 0

    def range(self) -> Range:
        result = LINE
        for form in self.forms:
            result = _sum(form).clipped(result)
        return result

    @property
    def work(self) -> int:
        return sum(part.work for form in self.forms for part in form)

    @property
    def is_tight(self) -> bool:
        return any(all(part.is_tight for part in form) for form in self.forms)

    def refine(self) -> None:
        """One more round, of about a quarter of the work so far. The narrowest form gets three rounds in four."""
        self.rounds += 1
        ranked = sorted(self.forms, key=lambda form: (_width(_sum(form)), sum(part.work for part in form)))
        form = ranked[-1] if self.rounds % 4 == 0 else ranked[0]
        loose = [part for part in form if not part.is_tight]
        worst = max(loose, key=lambda part: (_width(part.bounds), -part.work))
        worst.refine(_FIRST_ROUND + worst.work // 4)


def _sum(form: Sequence[Subdivision]) -> Range:
    result = NOTHING
    for part in form:
        result = result.plus(part.bounds)
    return result


def _width(values: Range) -> arb:
    return (values.upper - values.lower).upper() if values.is_bounded else INF


def given(number: Number, name: int = 0) -> Real:
    if isinstance(number, fmpq):
        return real(number)
    return INFINITE if isinstance(number, Infinity) else atom("given", Given(name, number)).real


def refine(x: Real, budget: Budget) -> None:
    """Narrows the enclosed integrals in x, until x has its digits or the budget is spent."""
    scales = {a.argument: UNIT for a in sorted({a for a, _ in x.nested() if isinstance(a.argument, Enclosed)})}
    with ctx.workprec(4 * budget.digits + 64):
        # What an integral's width is multiplied by, as far as that is plain to see.
        scales |= {
            m[0][0].argument: arb(abs(c)) for m, c in x.terms.items() if len(m) == 1 and m[0][0].argument in scales
        }
        widths = {integral: _width(integral.range().times(Range.of(scale))) for integral, scale in scales.items()}
        for rounds in count():
            pending = [integral for integral in scales if not integral.is_tight]
            if not pending or sum(integral.work for integral in scales) >= budget.states:
                return
            if rounds % len(scales) == 0:
                values = Ranges({}).of(x)
                if values.is_bounded and _width(values) * 10**budget.digits <= values.magnitude:
                    return
            chosen = max(pending, key=widths.__getitem__) if rounds % 8 else min(pending, key=lambda i: i.work)
            chosen.refine()
            widths[chosen] = _width(chosen.range().times(Range.of(scales[chosen])))


def refined_sign(x: Real, budget: Budget) -> int | None:
    """The sign of a constant, with as little work on its integrals as shows it."""
    work = _FIRST_ROUND
    while (found := sign(x)) is None and work <= budget.states:
        refine(x, Budget(work, budget.digits))
        work *= 4
    return found


def finite_part(x: Real) -> tuple[Real, Real]:
    """a and b, where x = a + ∞·b."""
    (infinite,) = INFINITE.atoms
    parts: tuple[dict[Monomial, fmpq], dict[Monomial, fmpq]] = {}, {}
    for m, c in x.terms.items():
        rest = tuple(power for power in m if power[0] is not infinite)
        part = parts[len(rest) < len(m)]
        part[rest] = part.get(rest, 0) + c
    return Real(parts[0]), Real({m: c for m, c in parts[1].items() if c})


def number(x: Real, budget: Budget, limits: Range = LINE) -> Number:
    """A constant, which is known to lie within `limits`."""
    x, unbounded = finite_part(x)
    if unbounded and (side := refined_sign(unbounded, budget)):
        return Infinity(side > 0)
    x = simplified(expand(x))
    loose = [a.argument.number for a, _ in x.nested() if a.kind == "given" and isinstance(a.argument.number, Bounds)]
    if not loose and not (unbounded and side is None):
        return x.rational if x.rational is not None else expression(x, {})
    refine(x, budget)
    with ctx.workprec(4 * budget.digits + BITS):
        values = Ranges({}).of(x).plus(POSITIVE if unbounded and side is None else NOTHING).clipped(limits)
    reason = loose[0].reason if loose else "an integral diverges on a set that may be null"
    return shortened(Bounds(_end(values.lower), -_end(values.negated().lower), reason), budget.digits)


def _end(point: arb) -> End:
    return end_below(point) if point.is_finite() else Infinity(bool(point > 0))


def shortened(bounds: Bounds, digits: int) -> Bounds:
    """Rounded outwards, for digits far past the width say nothing."""
    width, size = bounds.width, max(bounds.upper, -bounds.lower)
    if isinstance(width, Infinity) or isinstance(size, Infinity) or not width:
        return bounds.rounded(digits + 2)
    return bounds.rounded(min(digits + 2, int((size / width).ceil().bit_length()) * 3 // 10 + 4))


def expression(x: Real, names: dict[Atom, Any]) -> Any:
    """As SymPy writes it, with `names` for the variables."""

    def of_atom(a: Atom) -> Any:
        if a.kind in ("variable", "pi", "infinite", "given"):
            return (
                to_sympy(a.argument.number)
                if a.kind == "given"
                else names.get(a, sympy.pi if a.kind == "pi" else sympy.oo)
            )
        inner = expression(a.argument, names)
        return inner if a.kind in ("base", "whole") else getattr(sympy, a.kind)(inner)

    return sympy.Add(
        *(
            sympy.Mul(
                to_sympy(c),
                *(of_atom(a) ** sympy.Rational(*e.as_integer_ratio()) for a, e in m if a.kind != "exp"),
                sympy.exp(expression(exponent_of(m), names)),
            )
            for m, c in x.terms.items()
        )
    )
