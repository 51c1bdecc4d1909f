"""Whether a rational function is ever negative on a product of simplices.

>>> t = RationalFunction.of(Symbol("t", "parameter"))
>>> print(negative_at(1 - fmpq(27, 4) * t * t * (1 - t)))
None
>>> list(negative_at(1 - 5 * t * (1 - t)).values())
[1/2]
"""

from collections.abc import Sequence
from itertools import count
from math import prod
from random import Random
from sys import maxsize

from flint import fmpq

from pcoh.algebra.bernstein import COEFFICIENTS, counterexample
from pcoh.algebra.factoring import factorise
from pcoh.algebra.rational import RationalFunction, Symbol, Weight


def negative_at(weight: Weight, simplices: Sequence[Sequence[Symbol]] = ()) -> dict[Symbol, fmpq] | None:
    """Values that make it negative, or None if it is proved that there are none; else raises `Exhausted`.

    The symbols of each simplex sum to at most 1, and any other is in (0, 1). One symbol is always settled.
    """
    if not isinstance(weight, RationalFunction):
        return {} if weight < 0 else None
    symbols, polynomial = weight.symbols, weight.numerator * weight.denominator
    groups = [[symbols.index(symbol) for symbol in simplex if symbol in symbols] for simplex in simplices]
    groups = [*filter(None, groups), *([i] for i in range(len(symbols)) if not any(i in group for group in groups))]
    # Subdivision never ends at a zero that does not change the sign. In one variable, all such are in the squares.
    content, factors = factorise(polynomial, squarefree=True)
    odd = prod((factor for factor, power in factors if power % 2), start=polynomial**0 * content)
    found = counterexample(odd, groups, budget=maxsize if len(symbols) == 1 else COEFFICIENTS)
    if found is None:
        return None
    # A square may vanish just there. It does not vanish all around.
    generic, point, steps = Random(0), found, count(1)
    while True:
        values = dict(zip(symbols, point, strict=True))
        try:
            if (value := weight.substitute(values)) and isinstance(value, fmpq) and value < 0:
                return values
        except ZeroDivisionError:
            pass
        scale = fmpq(1, 100 << next(steps))
        point = [x * (1 - scale * generic.randrange(1, 100)) for x in found]
