"""The coefficients of a generating function, one after another, from its equations.

Once the constant terms are known, the coefficients of zⁿ solve one linear system, the same for every n > 0, whose
right-hand side comes from lower coefficients.

>>> half = fmpq(1, 2)
>>> Series(Counting([[(fmpq(1), 5, (1,))], [(half, 0, ()), (half, 1, (1, 1))]]), 20).first(8)
{5: 1/2, 6: 1/8, 7: 1/16, 8: 5/128}
"""

import math
from collections.abc import Sequence
from typing import Any

from flint import fmpq, fmpq_poly

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.components import components
from pcoh.algebra.linear import Diverges, solve_linear
from pcoh.algebra.numbers import Number, is_zero
from pcoh.algebra.rational import RationalFunction, Weight
from pcoh.algebra.solve import least_solution
from pcoh.semantics.unbounded.counting import Counting

ZERO, ONE = fmpq(0), fmpq(1)
# In operations on short rationals, and in bits that are kept.
_MOST_WORK = 20_000_000
_MOST_BITS = 1 << 32
_LARGEST_INVERSE = 40
_SHORTEST_BLOCK = 4


class Series:
    def __init__(self, counting: Counting, digits: int) -> None:
        self.lowest, self._counting = counting.lowered()
        self._digits = digits
        self._recurrence: _Recurrence | None = None
        constants = self._counting.taylor(0, 0)
        try:
            values: list[Any] = least_solution(constants, range(len(constants.equations)), digits)
            if all(isinstance(value, fmpq | RationalFunction) for value in values):
                self._recurrence = _Recurrence(self._counting, values)
        except Diverges, Exhausted:
            pass  # The solver takes on what is irrational, infinite or piecewise, more slowly.

    def first(self, last: int) -> dict[int, Number]:
        """The coefficients that are not 0, up to that of z to the power `last`."""
        powers = range(int(min(last - self.lowest, self._counting.degree())) + 1)
        if not powers:
            return {}
        found: Sequence[Number]
        if self._recurrence is None:
            found = self._solved(powers)
        elif (whole := _polynomial(self._counting, self._recurrence)) is not None:
            found = whole.coeffs()[: len(powers)]
        else:
            found = self._recurrence.first(powers[-1])
        return {n: weight for n, weight in enumerate(found, self.lowest) if not is_zero(weight)}

    def at(self, power: int) -> Number:
        if (power := power - self.lowest) < 0:
            return ZERO
        return self._recurrence.first(power)[-1] if self._recurrence else self._solved(range(power, power + 1))[0]

    def _solved(self, powers: range) -> list[Number]:
        size = len(self._counting.equations)
        return least_solution(self._counting.taylor(0, powers[-1]), [n * size for n in powers], self._digits)


def _polynomial(counting: Counting, recurrence: _Recurrence) -> fmpq_poly | None:
    """The whole generating function, if the equations are rational and only constants are on cycles."""
    if not recurrence.rational or counting.degree() > _MOST_WORK:
        return None
    found: dict[int, fmpq_poly] = {}
    last_use = {j: i for i, *_ in counting.components for *_, unknowns in counting.equations[i] for j in unknowns}
    constants: list[Any] = recurrence.series
    work = 0
    for i, *others in counting.components:
        if not counting.degrees[i]:
            found |= {j: fmpq_poly(constants[j][:1]) for j in (i, *others)}
            continue
        total = fmpq_poly()
        for weight, power, unknowns in counting.equations[i]:
            if others or i in unknowns or not isinstance(weight, fmpq):
                return None
            work += int(counting.degrees[i]) * (64 + sum(found[j].denom().bit_length() for j in unknowns))
            if work > 64 * _MOST_BITS:
                return None
            total += math.prod((found[j] for j in unknowns), start=fmpq_poly([weight])).left_shift(power)
        found[i] = total
        for j in {j for *_, js in counting.equations[i] for j in js if last_use[j] == i and counting.degrees[j]}:
            del found[j]
    return found[0]


class _Recurrence:
    """Each product of two series is an unknown of its own, so that every term is linear."""

    def __init__(self, counting: Counting, constants: list[Weight]) -> None:
        self.series = [[constant] for constant in constants]
        self.rational = all(isinstance(w, fmpq) for terms in counting.equations for w, _, _ in terms)
        # How a coefficient depends on others of the same power, and on those of lower powers.
        self.rows: list[dict[int, Weight]] = [{} for _ in constants]
        self.shifted: list[list[tuple[Weight, int, int | None]]] = [[] for _ in constants]
        self.products: dict[tuple[int, int], int] = {}
        # For each product, what the coefficients so far add to those to come.
        self.carried: dict[int, dict[int, Weight]] = {}
        self.work = self.bits = 0
        for i, terms in enumerate(counting.equations):
            for weight, power, unknowns in terms if counting.degrees[i] else ():
                factor = None
                for j in unknowns:
                    if not counting.degrees[j]:
                        weight *= constants[j]
                    else:
                        factor = j if factor is None else self._product(factor, j)
                if power:
                    self.shifted[i].append((weight, power, factor))
                elif factor is not None:
                    self.rows[i][factor] = self.rows[i].get(factor, ZERO) + weight
        self.size = sum(map(len, self.rows)) + sum(map(len, self.shifted)) + len(self.rows)
        self.blocks = [self._block(component) for component in components(range(len(self.rows)), self.rows.__getitem__)]

    def _product(self, a: int, b: int) -> int:
        if (a, b) not in self.products:
            self.products[a, b] = len(self.series)
            self.carried[len(self.series)] = {}
            a0, b0 = self.series[a][0], self.series[b][0]
            self.series.append([a0 * b0])
            self.rows.append({j: w for j, w in ({a: b0, b: a0} if a != b else {a: 2 * a0}).items() if w})
            self.shifted.append([])
        return self.products[a, b]

    def _block(self, members: list[int]) -> tuple[list[int], list[dict[int, Weight]], list[list[Weight]] | None]:
        """A component, its matrix, and if it is small and cyclic the columns of the inverse."""
        places = {i: place for place, i in enumerate(members)}
        matrix = [{places[j]: w for j, w in self.rows[i].items() if j in places} for i in members]
        for i in members:
            self.rows[i] = {j: w for j, w in self.rows[i].items() if j not in places}
        if not any(matrix):
            return members, [], None
        self.size += min(len(members), 10 * _LARGEST_INVERSE) * len(members)
        units = [{place: ONE} for place in range(len(members))]
        columns = solve_linear(matrix, units if len(members) <= _LARGEST_INVERSE else units[:1])
        return members, matrix, columns if len(columns) == len(members) else None

    def first(self, last: int) -> list[Weight]:
        if last * self.size > _MOST_WORK:
            raise Exhausted(f"the coefficients up to {last:,} take too much arithmetic")
        while len(self.series[0]) <= last:
            if self.work > _MOST_WORK or self.bits > _MOST_BITS:
                raise Exhausted(f"the coefficients past {len(self.series[0]):,} take too much arithmetic")
            self._extend(len(self.series[0]))
        return self.series[0][: last + 1]

    def _extend(self, n: int) -> None:
        series = self.series
        for members, matrix, columns in self.blocks:
            values = [self._known(i, n) for i in members]
            if columns:
                values = [
                    sum((c[k] * v for c, v in zip(columns, values, strict=True) if v), ZERO) for k in range(len(values))
                ]
            elif matrix:
                values = solve_linear(matrix, [{k: value for k, value in enumerate(values) if value}])[0]
            for i, value in zip(members, values, strict=True):
                series[i].append(value)
        for (a, b), product in self.products.items():
            self._carry(series[a], series[b], self.carried[product], n)
        bits = max(coefficients[n].height_bits() for coefficients in series)
        words = 1 + bits // 1024
        self.work += (self.size + 8 * len(self.products) * n.bit_length()) * words * math.isqrt(words)
        self.bits += len(series) * bits

    def _known(self, i: int, n: int) -> Weight:
        total = self.carried[i].pop(n, ZERO) if i in self.carried else ZERO
        for j, weight in self.rows[i].items():
            total += weight * self.series[j][n]
        for weight, power, factor in self.shifted[i]:
            if factor is not None and power <= n:
                total += weight * self.series[factor][n - power]
            elif power == n:
                total += weight
        return total

    def _carry(self, a: list[Weight], b: list[Weight], carried: dict[int, Weight], n: int) -> None:
        """Relaxed multiplication: each square of terms aᵢ·bⱼ is multiplied as soon as all of it is known."""
        side = 1
        while (n + 1) % side == 0 and 2 * side <= n + 1:
            for early, late in [(a, b), (b, a)][: 1 if 2 * side == n + 1 else 2]:
                for offset, value in enumerate(self._multiply(early[side : 2 * side], late[n + 1 - side :]), n + 1):
                    carried[offset] = carried.get(offset, ZERO) + value
            side *= 2

    def _multiply(self, a: list[Any], b: list[Any]) -> list[Any]:
        if self.rational and len(a) >= _SHORTEST_BLOCK:
            return list((fmpq_poly(a) * fmpq_poly(b)).coeffs())
        self.work += 8 * len(a) * len(b)
        product = [ZERO] * (len(a) + len(b) - 1)
        for i, x in enumerate(a):
            for j, y in enumerate(b if x else ()):
                product[i + j] += x * y
        return product
