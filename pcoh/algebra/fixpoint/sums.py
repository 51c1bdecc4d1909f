"""Long sums of products of short rationals, in integers."""

from math import gcd
from operator import itemgetter
from typing import Any

from flint import fmpq

from pcoh.algebra.fixpoint.structure import Terms
from pcoh.algebra.system import Dot

# A sum of at least so many terms is added up in integers, if its fractions are this short.
LONG_SUM, SHORT_BITS = 6, 4096


class Fractions(dict[int, int]):
    """For each of the `values`, the number of a numerator and a denominator, found when it is first asked for.

    Those of a sum are not put in lowest terms, since terms of one degree then tend to have one denominator. Equal pairs
    have one number, so that a sum which only shifts another, as in a grammar or a walk, is recognised.
    """

    def __init__(self, values: dict[int, Any]) -> None:
        self._values = values
        self._pairs: list[tuple[int, int]] = []
        self._numbers: dict[tuple[int, int], int] = {}
        self._totals: dict[object, tuple[fmpq, int | None]] = {}

    def __missing__(self, i: int) -> int:
        return self.setdefault(i, self._number(_fraction(self._values[i])))

    def total(self, i: int, terms: Terms) -> fmpq | None:
        """The value of unknown i, which is the sum of the terms; None if plain arithmetic is better, or is needed."""
        key: object = None
        try:
            if terms.__class__ is Dot:
                key = id(terms.weight), itemgetter(*terms.factors)(self)
            elif len(terms) < LONG_SUM and not (self and terms and not self.keys().isdisjoint(terms[0][1])):
                return None
            elif len(terms) == 1:
                key = id(terms[0][0]), *map(self.__getitem__, terms[0][1])
            if (found := self._totals.get(key)) is None:
                found = self._total(terms)
                if key:
                    self._totals[key] = found
        except OverflowError:
            return None
        value, number = found
        if number is not None:
            self[i] = number
        return value

    def _number(self, pair: tuple[int, int]) -> int:
        if (number := self._numbers.setdefault(pair, len(self._pairs))) == len(self._pairs):
            self._pairs.append(pair)
        return number

    def _total(self, terms: Terms) -> tuple[fmpq, int | None]:
        top, bottom = self._sum(terms)
        value = fmpq(top, bottom)
        short = max(top, bottom).bit_length() <= min(2 * value.height_bits() + 64, SHORT_BITS)
        return value, self._number((top, bottom)) if short else None

    def _sum(self, terms: Terms) -> tuple[int, int]:
        sums: dict[int, int] = {}
        # Terms mostly share one weight, which is then multiplied in last.
        first, pairs = next(iter(terms))[0], self._pairs
        relative = {id(first): (1, 1)}
        above, below = _fraction(first)
        if not above:
            raise OverflowError
        for weight, factors in terms:
            if weight is first and len(factors) == 2:
                i, j = factors
                top, bottom = pairs[self[i]]
                p, q = pairs[self[j]]
                top *= p
                bottom *= q
            else:
                if id(weight) not in relative:
                    p, q = _fraction(weight)
                    relative[id(weight)] = p * below, q * above
                top, bottom = relative[id(weight)]
                for j in factors:
                    p, q = pairs[self[j]]
                    top *= p
                    bottom *= q
            sums[bottom] = sums.get(bottom, 0) + top
        total = sums.pop(common := max(sums))
        for bottom, top in sums.items():
            times, rest = divmod(common, bottom)
            if rest:
                both = gcd(bottom, rest)
                total, times, common = total * (bottom // both), common // both, common * (bottom // both)
                if common.bit_length() > 4 * SHORT_BITS:
                    raise OverflowError
            total += top * times
        return total * above, common * below


def _fraction(number: Any) -> tuple[int, int]:
    if not isinstance(number, fmpq) or number.height_bits() > SHORT_BITS:
        raise OverflowError
    return int(number.p), int(number.q)
