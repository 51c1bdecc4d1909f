"""Real expressions in a normal form: sums of rational multiples of products of powers of atoms.

>>> x = variable(0, UNIFORM)
>>> (x + 1) * (x - 1) == x**2 - 1, (x ** Fraction(1, 2)) ** 2 == x, (2 * x + 2) ** -1 * 2 == (x + 1) ** -1
(True, True, True)

Equal forms are equal functions, but not conversely. A fractional power is only ever taken of something positive.
"""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple
from weakref import WeakValueDictionary
from zlib import crc32

from flint import fmpq, fmpz

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.integration.work import NotClosed, spend

# Everything that walks an expression recurses on the nesting of its atoms, and on nothing else.
DEEPEST = 40
_LONGEST_NUMBER = 1 << 19
_SMOOTH_BITS = 16

type Exponent = int | Fraction
type Monomial = tuple[tuple[Atom, Exponent], ...]
type Operand = Real | fmpq | Fraction | int


class Law(NamedTuple):
    """Uniform from a to b, the standard normal, the gamma of shape a and rate 1, or beta(a, b)."""

    kind: Literal["uniform", "normal", "gamma", "beta"]
    a: Exponent = 0
    b: Exponent = 0

    @property
    def support(self) -> tuple[int | None, int | None]:
        ends = {"uniform": (int(self.a), int(self.b)), "normal": (None, None), "gamma": (0, None), "beta": (0, 1)}
        return ends[self.kind]


UNIFORM, NORMAL, EXPONENTIAL = Law("uniform", 0, 1), Law("normal"), Law("gamma", 1)


class Atom:
    """A variable, or a function of `argument`. Equal atoms are one object, and `key` orders them in every run alike.

    `base` and `whole` are their argument: a base has a negative or fractional exponent, and a whole is not expanded.
    `given` is a constant from elsewhere, and `infinite` is ∞.
    """

    __slots__ = ("__weakref__", "argument", "depth", "key", "kind", "positive", "variables")

    def __init__(self, kind: str, argument: Any) -> None:
        self.kind, self.argument = kind, argument
        self.variables: frozenset[Atom] = frozenset()
        self.depth: int = 0
        self.positive: bool = kind in ("pi", "exp", "gamma", "infinite")
        if kind == "variable":
            index, law = argument
            self.key: int = (index << 20) + crc32(repr(law).encode()) % (1 << 20)
            self.variables = frozenset([self])
            self.positive = law.support[0] is not None and law.support[0] >= 0
            return
        self.key = (1 << 62) + abs(hash((crc32(kind.encode()), argument)))
        if isinstance(argument, Real):
            self.variables, self.depth = argument.variables, argument.depth + 1
            self.positive |= kind in ("base", "whole") and argument.is_positive
            if self.depth > DEEPEST:
                raise Exhausted(f"a formula is nested more than {DEEPEST} functions deep")

    @property
    def index(self) -> int:
        return int(self.argument[0])

    @property
    def law(self) -> Law:
        return self.argument[1]  # type: ignore[no-any-return]

    @property
    def real(self) -> Real:
        return self.argument if self.kind == "base" else Real({((self, 1),): _ONE})

    def __lt__(self, other: Atom) -> bool:
        return self.key < other.key

    def __repr__(self) -> str:
        return f"{self.law.kind[0]}{self.index}" if self.kind == "variable" else f"{self.kind}({self.argument})"


_atoms: WeakValueDictionary[tuple[str, Any], Atom] = WeakValueDictionary()
_ONE = fmpq(1)


def atom(kind: str, argument: Any = 0) -> Atom:
    return _atoms.get((kind, argument)) or _atoms.setdefault((kind, argument), Atom(kind, argument))


def variable(index: int, law: Law) -> Real:
    return atom("variable", (index, law)).real


class Real:
    def __init__(self, terms: dict[Monomial, fmpq]) -> None:
        self.terms = terms

    @cached_property
    def atoms(self) -> list[Atom]:
        return list({a: None for monomial in self.terms for a, _ in monomial})

    @cached_property
    def variables(self) -> frozenset[Atom]:
        return frozenset().union(*(a.variables for a in self.atoms))

    @cached_property
    def depth(self) -> int:
        return max((a.depth for a in self.atoms), default=0)

    @property
    def _slowness(self) -> int:
        """What its numbers add to the work on its terms, going by the first. Python's fractions are slow."""
        for monomial, coefficient in self.terms.items():
            return len(self.terms) * (sum(e.__class__ is not int for _, e in monomial) + _length_cost(coefficient))
        return 0

    @cached_property
    def _digest(self) -> int:
        # Doubled, because Python gives -1 and -2 one hash.
        return hash(sum(hash((order(m), 2 * int(c.p), int(c.q))) for m, c in self.terms.items()))

    @property
    def rational(self) -> fmpq | None:
        return fmpq() if not self.terms else self.terms.get(()) if len(self.terms) == 1 else None

    @property
    def is_positive(self) -> bool:
        """Whether its form alone shows it to be positive, almost everywhere."""
        return bool(self) and all(c > 0 and all(is_positive(*power) for power in m) for m, c in self.terms.items())

    def nested(self) -> Iterator[tuple[Atom, Exponent]]:
        """Every power in it, those in the arguments of atoms too."""
        pending, seen = [self], set()
        while pending:
            for monomial in pending.pop().terms:
                for a, exponent in monomial:
                    yield a, exponent
                    if a.depth and a not in seen:
                        seen.add(a)
                        pending.append(a.argument)

    def __hash__(self) -> int:
        return self._digest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Real) and self.terms == other.terms

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __repr__(self) -> str:
        terms = ("*".join([str(c), *(f"{a}^{e}" for a, e in m)]) for m, c in self.terms.items())
        return " + ".join(terms) or "0"

    def __add__(self, other: Operand) -> Real:
        return total((self, real(other)))

    def __neg__(self) -> Real:
        return Real({m: -c for m, c in self.terms.items()})

    def __sub__(self, other: Operand) -> Real:
        return total((self, -real(other)))

    def __rsub__(self, other: Operand) -> Real:
        return -self + other

    def __mul__(self, other: Operand) -> Real:
        return total(self.times(m, c) for m, c in real(other).terms.items())

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: Operand) -> Real:
        return self * real(other) ** -1

    def __rtruediv__(self, other: Operand) -> Real:
        return self**-1 * other

    def times(self, monomial: Monomial, coefficient: fmpq = _ONE) -> Real:
        """The product with a monomial, whose bases cancel before they are expanded."""
        each = 1 + len(monomial) // 4 + sum(e.__class__ is not int for _, e in monomial) + _length_cost(coefficient)
        spend(1 + self._slowness + len(self.terms) * each)
        if not monomial:
            return Real({m: c * coefficient for m, c in self.terms.items()})
        terms, expanded = {}, []
        for m, c in self.terms.items():
            powers = dict(m)
            for a, e in monomial:
                powers[a] = powers.get(a, 0) + e
            merged = tuple(sorted((a, e if e.denominator > 1 else e.numerator) for a, e in powers.items() if e))
            if any(a.kind == "base" and _excess(a, e) for a, e in merged):
                expanded.append(_expanded(merged, c * coefficient))
            else:
                terms[merged] = c * coefficient
        return total((Real(terms), *expanded)) if expanded else Real(terms)

    def __pow__(self, exponent: Exponent) -> Real:
        if not exponent or not self:
            if exponent < 0:
                raise ZeroDivisionError("division by zero")
            return self if exponent else ONE
        integral = exponent.denominator == 1
        if integral and exponent > 0 and len(self.terms) > 1:
            spend(int(exponent))
            return math.prod([self] * (int(exponent) - 1), start=self)
        scale, monomial, rest = self.split(signed=integral)
        if rest == -ONE:
            raise NotClosed("a root of a negative number")
        powers = [(a, e * exponent) for a, e in monomial]
        if rest != ONE:
            if not rest:
                return rest**exponent
            lone = len(rest.atoms) == 1 and rest == rest.atoms[0].real
            powers.append((rest.atoms[0] if lone else atom("base", rest), exponent))
        return _rational_power(scale, exponent).times(tuple(powers))

    def split(self, signed: bool) -> tuple[fmpq, Monomial, Real]:
        """Itself as a rational, a monomial and a rest with no common factor. Unless `signed`, the two are positive."""
        spend(5 + len(self.terms) + self._slowness)
        common: dict[Atom, Exponent] = {}
        for a in self.atoms if len(self.terms) == 1 else self._candidates():
            exponents = [dict(m).get(a, 0) for m in self.terms]
            if min(exponents) and (
                signed or any(is_positive(a, e) for e in exponents if e.denominator > 1) or a.positive
            ):
                common[a] = min(exponents)
        rest = self.times(tuple((a, -e) for a, e in common.items())) if common else self
        if not rest:
            return _ONE, (), rest
        numerator, denominator = fmpz(), fmpz(1)
        for c in rest.terms.values():
            numerator, denominator = numerator.gcd(c.p), denominator.lcm(c.q)
        scale = fmpq(numerator, denominator)
        if signed and rest.terms[min(rest.terms, key=order)] < 0:
            scale = -scale
        return scale, tuple(sorted(common.items())), rest if scale == 1 else rest.times((), 1 / scale)

    def _candidates(self) -> set[Atom]:
        """Atoms in every term or in a denominator. Exponentials stay: 1/(1 + e⁻ˣ) is visibly bounded as it is."""
        shared = set.intersection(*({a for a, _ in m} for m in self.terms)) if self else set()
        return shared | {a for m in self.terms for a, e in m if e < 0 and a.kind != "exp" and a.argument != ONE}

    def collect(self, x: Atom) -> dict[Monomial, Real]:
        """The coefficient of each monomial that depends on x, and of the empty one."""
        found: dict[Monomial, dict[Monomial, fmpq]] = {}
        spend(len(self.terms) + self._slowness)
        for m, c in self.terms.items():
            inner = tuple(power for power in m if x in power[0].variables)
            found.setdefault(inner, {})[tuple(p for p in m if x not in p[0].variables) if inner else m] = c
        return {m: Real(terms) for m, terms in found.items()}

    def coefficients(self, x: Atom, degree: int) -> list[Real] | None:
        """Its coefficients from the constant up, if it is a polynomial in x of at most that degree."""
        found = self.collect(x)
        listed = [found.pop(((x, k),) if k else (), ZERO) for k in range(degree + 1)]
        return None if found else listed


ZERO, ONE = Real({}), Real({(): _ONE})


def real(value: Operand) -> Real:
    if isinstance(value, Real):
        return value
    return Real({(): fmpq(value.numerator, value.denominator)} if value else {})


def term(monomial: Monomial) -> Real:
    return ONE.times(monomial)


def fraction(value: fmpq) -> Exponent:
    return int(value.p) if value.q == 1 else Fraction(int(value.p), int(value.q))


def total(reals: Iterable[Real]) -> Real:
    terms: dict[Monomial, fmpq] = {}
    for addend in reals:
        if not terms:
            terms = dict(addend.terms)
            spend((len(terms) + addend._slowness) >> 5)
            continue
        spend(1 + (len(addend.terms) + addend._slowness) // 2)
        for m, c in addend.terms.items():
            if m not in terms:
                terms[m] = c
            elif summed := terms[m] + c:
                terms[m] = summed
            else:
                del terms[m]
    return Real(terms)


def order(monomial: Monomial) -> tuple[tuple[int, int, int], ...]:
    return tuple((a.key, 2 * e.numerator, e.denominator) for a, e in monomial)


def is_positive(a: Atom, exponent: Exponent) -> bool:
    """Whether a power is positive wherever it is defined, but for a null set."""
    return a.positive or exponent.denominator > 1 or (exponent % 2 == 0 and a.kind in ("variable", "base"))


def primes(value: fmpq) -> Iterator[tuple[int, int]]:
    """A positive rational as powers of small primes, and of what is left."""
    for part, side in (value.p, 1), (value.q, -1):
        for factor, power in part.factor_smooth(_SMOOTH_BITS) if part.bit_length() < 4096 else [(part, 1)]:
            yield int(factor), side * int(power)


def _length_cost(number: fmpq) -> int:
    if (bits := number.height_bits()) > _LONGEST_NUMBER:
        raise Exhausted(f"a number grew past {_LONGEST_NUMBER:,} bits")
    return int((bits >> 10) + (bits >> 12) ** 2)


def _rational_power(value: fmpq, exponent: Exponent) -> Real:
    if abs(value) != 1 and value.height_bits() * max(exponent, -exponent) > _LONGEST_NUMBER:
        raise Exhausted(f"a number grew past {_LONGEST_NUMBER:,} bits")
    if exponent.denominator == 1:
        return real(value ** (int(exponent) % 2 if abs(value) == 1 else int(exponent)))
    return term(tuple((atom("base", real(p)), k * exponent) for p, k in primes(value)))


def _excess(base: Atom, exponent: Exponent) -> int:
    """How much of the power of a base is multiplied out."""
    return math.floor(exponent) if exponent >= 1 or not base.argument.atoms else 0


def _expanded(monomial: Monomial, coefficient: fmpq) -> Real:
    excess = {a: _excess(a, e) for a, e in monomial if a.kind == "base"}
    product = math.prod((a.argument**k for a, k in excess.items() if k), start=ONE)
    return product.times(tuple((a, e - excess.get(a, 0)) for a, e in monomial), coefficient)
