"""Tests on unknown numbers, as forms that are 1 where the test holds and 0 elsewhere.

A failed test is 1 minus the test, so a case split that changes nothing cancels out. The cancelling terms are taken at
values where their branch never runs; so every operation here is total, and each rule holds for all values.
"""

from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

from flint import fmpq

from pcoh.algebra import rational
from pcoh.algebra.chains.states import ONE
from pcoh.algebra.rational import RationalFunction, Weight
from pcoh.algebra.signs import univariate
from pcoh.semantics.normal.atoms import Atoms, Kind, add_up, content
from pcoh.semantics.syntax.types import NAT, Type

# A comparison is written as one with a multiple of this, and equalities with the integers in between.
STRIDE = 16
# A remainder by at most this much is taken one value at a time.
LARGEST_MODULUS = 64


class Comparison(NamedTuple):
    """The number `scale`·(`base` − `threshold`). An integral base is a sum of products of naturals, or minus such."""

    scale: fmpq
    base: RationalFunction
    threshold: fmpq
    integral: bool


@dataclass(frozen=True)
class Range:
    """The values that a base may have: from `lower` to `upper`, where None is no bound, but for those `excluded`."""

    lower: fmpq | None = None
    upper: fmpq | None = None
    excluded: frozenset[fmpq] = frozenset()

    @property
    def is_empty(self) -> bool:
        if self.lower is None or self.upper is None:
            return False
        return self.lower > self.upper or (self.lower == self.upper and self.lower in self.excluded)

    @property
    def value(self) -> fmpq | None:
        return self.lower if self.lower is not None and self.lower == self.upper else None

    def narrowed(self, comparison: Comparison, signs: frozenset[int]) -> Range:
        """The part where the number has one of the signs."""
        _, _, threshold, integral = comparison
        signs = signs if comparison.scale > 0 else frozenset(-sign for sign in signs)
        lower, upper, excluded = self.lower, self.upper, self.excluded if 0 in signs else self.excluded | {threshold}
        if -1 not in signs and (lower is None or lower < threshold):
            lower = fmpq(threshold.ceil()) if integral else threshold
        if 1 not in signs and (upper is None or upper > threshold):
            upper = fmpq(threshold.floor()) if integral else threshold
        while integral and lower in excluded:
            lower += 1
        while integral and upper in excluded:
            upper -= 1
        return replace(self, lower=lower, upper=upper, excluded=excluded)

    def holds(self, value: fmpq) -> bool:
        return (self.lower is None or self.lower <= value) and (self.upper is None or value <= self.upper)


def comparison(atoms: Atoms, number: RationalFunction) -> Comparison:
    if not number.denominator.is_constant():
        return Comparison(ONE, number, fmpq(), False)
    constant = fmpq(number.numerator(*[0] * len(number.symbols)), number.denominator.coefficient(0))
    scale = content(number - constant)
    base = (number - constant) / scale
    assert isinstance(base, RationalFunction)
    return Comparison(scale, base, -constant / scale, all(map(atoms.is_natural, base.symbols)))


def is_natural(atoms: Atoms, number: Weight) -> bool:
    """Whether a number is a natural at a glance."""
    if not isinstance(number, RationalFunction):
        return bool(number >= 0 and number.q == 1)
    whole = number.denominator.is_one() and all(map(atoms.is_natural, number.symbols))
    return whole and all(coefficient > 0 for coefficient in number.numerator.coeffs())


def widest(atoms: Atoms, base: RationalFunction) -> Range:
    """What is known of a base before any test."""
    atom = atoms.single(base)
    if atom and atom.label == (NAT, "remainder") and isinstance(modulus := atom.parts[1], fmpq) and modulus >= 1:
        return Range(fmpq(), fmpq(modulus.floor() - 1))
    return Range(fmpq() if is_natural(atoms, base) else None)


def zero(atoms: Atoms, number: Weight) -> Weight:
    if not isinstance(number, RationalFunction):
        return fmpq(number == 0)
    _, base, threshold, integral = comparison(atoms, number)
    possible = widest(atoms, base)
    if not possible.holds(threshold) or (integral and threshold.q != 1):
        return fmpq()
    if integral and len(base.symbols) == 1 and base.numerator.total_degree() > 1:
        variable = RationalFunction.of(base.symbols[0])
        return add_up(zero(atoms, variable - root) for root, _ in univariate(number.numerator).roots())
    if threshold == possible.upper and threshold < LARGEST_MODULUS:
        return ONE - add_up(zero(atoms, base - n) for n in range(int(threshold.p)))
    if threshold == possible.lower and len(base.symbols) > 1 and len(base.numerator) * len(base.symbols) <= STRIDE:
        # A sum of naturals is 0 when each term is, and a product when one factor is.
        positive = [1 - zero(atoms, RationalFunction.of(symbol)) for symbol in base.symbols]
        terms = (
            prod(p for p, n in zip(positive, powers, strict=True) if n) * ONE for powers in base.numerator.monoms()
        )
        return prod((ONE - term for term in terms), start=ONE)
    return atoms.atom(Kind.ZERO, None, [base - threshold])


def sign(atoms: Atoms, number: Weight) -> Weight:
    if not isinstance(number, RationalFunction):
        return fmpq(_sign(number))
    scale, base, threshold, integral = comparison(atoms, number)
    if not integral:
        return _sign(scale) * atoms.atom(Kind.SIGN, None, [base - threshold])
    possible = widest(atoms, base)
    if not possible.holds(threshold):
        return fmpq(_sign(scale) * (1 if possible.lower is not None and threshold < possible.lower else -1))
    anchor = _sign(threshold) * STRIDE * int(abs(threshold / STRIDE).floor())
    first = 1 - zero(atoms, base) if anchor == possible.lower else atoms.atom(Kind.SIGN, None, [base - anchor])
    between = range(min(anchor, int(threshold.floor())), max(anchor, int(threshold.ceil())) + 1)
    steps = ((n, _sign(n - threshold) - _sign(fmpq(n - anchor))) for n in between)
    return _sign(scale) * add_up([first, *(step * zero(atoms, base - n) for n, step in steps if step)])


def indicator(atoms: Atoms, base: RationalFunction, known: Range) -> Weight:
    if known.value is not None:
        return zero(atoms, base - known.value)
    outside = [zero(atoms, base - value) for value in sorted(known.excluded) if known.holds(value)]
    possible = widest(atoms, base)
    if known.lower is not None and known.lower != possible.lower:
        outside.append(_positive(atoms, known.lower - base))
    if known.upper is not None and known.upper != possible.upper:
        outside.append(_positive(atoms, base - known.upper))
    return ONE - add_up(outside)


def operation(atoms: Atoms, type: Type, name: str, a: Weight, b: Weight) -> Weight:
    """`divide`, `quotient` or `remainder`, made total. The last two always give a natural."""
    if name == "divide" and isinstance(b, fmpq):
        return a / b if b else fmpq()
    if name != "divide" and isinstance(a, fmpq) and isinstance(b, fmpq):
        if b < 1:
            return fmpq()
        return fmpq(a.floor() % b.floor() if name == "remainder" else max(0, int(a.floor() // b.floor())))
    return atoms.atom(Kind.OPERATION, (type, name), [a, b])


def _positive(atoms: Atoms, number: Weight) -> Weight:
    return (1 - zero(atoms, number) + sign(atoms, number)) / 2


def _sign(number: fmpq) -> int:
    return rational.sign(number) or 0
