"""Bounded measures on ℝ, and kernels, which compose by integration: (k ; l)(r, U) = ∫ l(s, U) k(r, ds).

Weights and densities are piecewise polynomial with affine boundaries, and atoms move affinely. That class is closed
under composition, so every answer is exact.

>>> from sympy import Piecewise, symbols
>>> r, t = symbols("r t")
>>> step = Kernel(r, density=(t, Piecewise((1, (r <= t) & (t <= r + 1)), (0, True))))
>>> (step >> step)(0)
density t on 0..1 + density 2 - t on 1..2
>>> (step >> step >> step)(Measure.dirac(0))["0..1"]
1/6
>>> Kernel(r, atoms={r / 2: "1/3", 7: "2/3"})(Measure.uniform(0, 1))
2/3 at 7 + density 2/3 on 0..1/2
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from flint import fmpq

from pcoh.algebra.numbers import to_latex, to_sympy, to_text
from pcoh.algebra.rational import RationalFunction, Symbol, Weight
from pcoh.errors import PcohError
from pcoh.model.cones import polygons
from pcoh.model.cones.polygons import MIDDLE, SOURCE, TARGET, Guard, Region, at, integral, moved, region_of, slices
from pcoh.model.entries import ONE, ZERO, as_entry, as_number, collect
from pcoh.model.points import Interval, as_point
from pcoh.model.verdicts import Verdict

PAIRS = 20_000
_R, _S, _T = map(RationalFunction.of, (SOURCE, MIDDLE, TARGET))


class Piece(NamedTuple):
    """On a region, an atom at `place`, or a density if that is None."""

    region: Region
    place: Weight | None
    weight: Weight


def _merged(pieces: Iterable[Piece]) -> tuple[Piece, ...]:
    totals: Any = collect(((region, place), weight) for region, place, weight in pieces)
    return tuple(Piece(region, place, weight) for (region, place), weight in totals.items() if weight != ZERO)


def _read(source: Mapping[Any, Symbol], atoms: Mapping[Any, Any] | None, density: Any) -> tuple[Piece, ...]:
    pieces = [
        Piece(region, polygons.polynomial_of(place, source, 1), weight)
        for place, expression in (atoms or {}).items()
        for region, weight in polygons.terms_of(expression, source)
    ]
    if density is not None:
        if not isinstance(density, tuple) or len(density) != 2 or not getattr(density[0], "is_Symbol", False):
            raise PcohError("a density is a pair of a SymPy symbol and an expression")
        if density[0] in source:
            raise PcohError("the source and the target of a kernel need different symbols")
        pieces += [
            Piece(region, None, w) for region, w in polygons.terms_of(density[1], {**source, density[0]: TARGET})
        ]
    for region, place, weight in pieces:
        polygons.require_non_negative(region, weight, place is None)
    return _merged(pieces)


def _rational(value: Any) -> fmpq:
    if not isinstance(number := as_number(value), fmpq):
        raise PcohError(f"{value} must be rational")
    return number


@dataclass(frozen=True, init=False)
class Measure:
    """`atoms` sends places to weights. `density` is a SymPy symbol and a piecewise polynomial in it."""

    _atoms: tuple[tuple[fmpq, fmpq], ...]
    _density: tuple[tuple[fmpq, fmpq, Weight], ...]

    def __init__(self, atoms: Mapping[Any, Any] | None = None, density: tuple[Any, Any] | None = None) -> None:
        vars(self).update(vars(_measure(_read({}, atoms, density))))

    @staticmethod
    def dirac(place: Any) -> Measure:
        return _measure([Piece(frozenset(), _rational(place), ONE)])

    @staticmethod
    def uniform(lower: Any, upper: Any) -> Measure:
        if (a := _rational(lower)) >= (b := _rational(upper)):
            raise PcohError("a uniform measure needs its lower end below its upper end")
        return _measure([Piece(_between(a, b), None, 1 / (b - a))])

    @property
    def _pieces(self) -> list[Piece]:
        atoms = [Piece(frozenset(), place, weight) for place, weight in self._atoms]
        return atoms + [Piece(_between(a, b), None, weight) for a, b, weight in self._density]

    @property
    def mass(self) -> Any:
        return self[Interval(None, None)]

    def __getitem__(self, where: Any) -> Any:
        """The measure of one real, or of a closed interval such as "0..1/2"."""
        if not isinstance(interval := as_point(where), Interval):
            interval = Interval(_rational(interval), _rational(interval))

        def clip(x: fmpq) -> fmpq:
            x = x if interval.lower is None else max(x, interval.lower)
            return x if interval.upper is None else min(x, interval.upper)

        total = sum((weight for place, weight in self._atoms if clip(place) == place), ZERO)
        return to_sympy(sum((integral(weight, TARGET, clip(a), clip(b)) for a, b, weight in self._density), total))

    __iter__ = None

    def __add__(self, other: Measure) -> Measure:
        return _measure(self._pieces + other._pieces) if isinstance(other, Measure) else NotImplemented

    def __mul__(self, scalar: Any) -> Measure:
        return _measure(_scaled(self._pieces, _rational(as_entry(scalar))))

    __rmul__ = __mul__

    def below(self, other: Measure) -> Verdict:
        """Whether no set has more measure here than in the other. The witness is a set that has."""
        difference = _measure([*other._pieces, *_scaled(self._pieces, -ONE)])
        witness: Any = next((place for place, weight in difference._atoms if weight < 0), None)
        terms = [(_between(a, b), weight) for a, b, weight in difference._density]
        if witness is None and (place := polygons.negative_point(terms, TARGET)) is not None:
            # An atom may sit just there, so the interval starts a little to one side.
            width = ONE
            while difference[witness := Interval(place + width / 2, place + width)] >= 0:
                width /= 2
        if witness is None:
            return Verdict(True, "the difference is a measure")
        return Verdict(
            False, f"{witness} has measure {self[witness]} in one and {other[witness]} in the other", witness
        )

    def __repr__(self) -> str:
        parts = [f"{weight} at {place}" for place, weight in self._atoms]
        return " + ".join(parts + [f"density {to_text(w)} on {a}..{b}" for a, b, w in self._density]) or "0"

    def _repr_latex_(self) -> str:
        parts = [rf"{to_latex(weight)}\,\delta_{{{to_latex(place)}}}" for place, weight in self._atoms]
        parts += [
            rf"\left({to_latex(weight)}\right)\mathbf{{1}}_{{[{to_latex(a)}, {to_latex(b)}]}}\,dt"
            for a, b, weight in self._density
        ]
        return f"${' + '.join(parts) or 0}$"


def _between(lower: fmpq, upper: fmpq) -> Region:
    return frozenset([Guard(_T - lower, True), Guard(upper - _T, True)])


def _scaled(pieces: Iterable[Piece], scalar: fmpq) -> list[Piece]:
    return [piece._replace(weight=piece.weight * scalar) for piece in pieces]


def _measure(pieces: Iterable[Piece]) -> Measure:
    """In the one form that equal measures share."""
    pieces = _merged(pieces)
    density: list[tuple[Any, Any, Weight]] = []
    for a, b, weight in polygons.on_line([(p.region, p.weight) for p in pieces if p.place is None], TARGET):
        if a != b and weight != ZERO:
            density.append((density.pop()[0] if density and density[-1][1:] == (a, weight) else a, b, weight))
    measure = object.__new__(Measure)
    atoms = sorted((p.place, p.weight) for p in pieces if p.place is not None)
    vars(measure).update(_atoms=tuple(atoms), _density=tuple(density))
    return measure


@dataclass(frozen=True, eq=False, init=False)
class Kernel:
    """A measure that depends on the SymPy symbol `source`. Places, weights and the density may all mention it."""

    _pieces: tuple[Piece, ...]

    def __init__(self, source: Any, atoms: Mapping[Any, Any] | None = None, density: Any = None) -> None:
        if not getattr(source, "is_Symbol", False):
            raise PcohError(f"the source of a kernel is a SymPy symbol, and not {source!r}")
        vars(self).update(_pieces=_read({source: SOURCE}, atoms, density))

    @staticmethod
    def identity() -> Kernel:
        return _kernel([Piece(frozenset(), _R, ONE)])

    def __call__(self, argument: Any) -> Measure:
        """The image of a measure, or the measure at one real."""
        measure = argument if isinstance(argument, Measure) else Measure.dirac(argument)
        return _measure((_kernel(measure._pieces) >> self)._pieces)

    def __rshift__(self, other: Kernel) -> Kernel:
        if not isinstance(other, Kernel):
            return NotImplemented
        if len(self._pieces) * len(other._pieces) > PAIRS:
            raise PcohError(f"this composite needs more than {PAIRS:,} pairs of pieces; apply one kernel at a time")
        return _kernel(piece for first in self._pieces for second in other._pieces for piece in _then(first, second))

    def __add__(self, other: Kernel) -> Kernel:
        return _kernel(self._pieces + other._pieces) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, scalar: Any) -> Kernel:
        return _kernel(_scaled(self._pieces, _rational(as_entry(scalar))))

    __rmul__ = __mul__

    def is_substochastic(self) -> Verdict:
        """Whether the mass is at most 1 from every real. The witness is a real from which it is not."""
        lost = (self >> _kernel([Piece(frozenset(), ZERO, ONE)]))._pieces
        place = polygons.negative_point([(frozenset(), ONE), *((p.region, -p.weight) for p in lost)], SOURCE)
        if place is None:
            return Verdict(True, "the mass is at most 1 from every real")
        return Verdict(False, f"from {place} the mass is {self(place).mass}", to_sympy(place))

    def __repr__(self) -> str:
        def text(piece: Piece) -> str:
            weight = to_text(piece.weight)
            guards = sorted(f"{to_text(form)} {'>' if strict else '>='} 0" for form, strict in piece.region)
            what = f"density {weight}" if piece.place is None else f"{weight} at {to_text(piece.place)}"
            return f"{what} where {', '.join(guards)}" if guards else what

        return "r ↦ " + ("\n  + ".join(map(text, self._pieces)) or "0")


def _kernel(pieces: Iterable[Piece]) -> Kernel:
    kernel = object.__new__(Kernel)
    vars(kernel).update(_pieces=_merged(pieces))
    return kernel


def _then(first: Piece, second: Piece) -> Iterator[Piece]:
    early, late = {TARGET: _S}, {SOURCE: _S}
    guards = moved(first.region, early) + moved(second.region, late)
    weight = at(first.weight, early) * at(second.weight, late)
    place = None if second.place is None else at(second.place, late)
    if first.place is not None:
        middle = {MIDDLE: first.place}
        place = None if place is None else at(place, middle)
    elif place is not None and (rate := polygons.slope(place, MIDDLE)):
        middle = {MIDDLE: (_T - at(place, {MIDDLE: ZERO})) / rate}
        weight, place = weight / abs(rate), None
    else:
        if (region := region_of(guards)) is not None:
            yield from (Piece(part, place, integral(weight, MIDDLE, a, b)) for part, a, b in slices(region, MIDDLE))
        return
    if (region := region_of(moved(guards, middle))) is not None:
        yield Piece(region, place, at(weight, middle))
