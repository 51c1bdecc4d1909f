"""Answers from formulas and recurrences, which share nothing with pcoh's methods."""

from fractions import Fraction
from math import comb, factorial

from flint import fmpq, fmpq_mpoly_ctx, fmpz

from benchmarks.suite import BIASES


def _ruin(size, bias):
    odds = (1 - bias) / bias
    return (1 - odds ** (size // 2)) / (1 - odds**size)


def ruin(size):
    return [_ruin(size, Fraction(2, 5))]


def symbolic_ruin(size):
    return [[_ruin(size, bias) for bias in BIASES]]


def dice(size):
    """The coefficients of a power P of a polynomial D satisfy P'·D = size·P·D'."""
    counts = [1]
    for k in range(1, 5 * size + 1):
        counts.append(sum((size * j - k + j) * counts[k - j] for j in range(1, min(k, 5) + 1)) // k)
    total = fmpz(6) ** size
    return [fmpq(count, total) for count in counts]


def sentence(size):
    return [comb(2 * size - 2, size - 1) // size * Fraction(9**size, 10 ** (2 * size - 1))]


def ring(size):
    return [Fraction(1, 3)]


def network(size):
    """The forward algorithm, once for each value of the first cause."""

    def prior(i, cause):
        return Fraction(1, 2 + i % 3) if cause else 1 - Fraction(1, 2 + i % 3)

    def effect(i, caused):
        likely = Fraction(4, 5) if caused else Fraction(1, 10)
        return 1 - likely if i % 4 == 3 else likely

    weights = []
    for first in True, False:
        last = {first: prior(0, first)}
        for i in range(size - 1):
            last = {b: prior(i + 1, b) * sum(w * effect(i, a or b) for a, w in last.items()) for b in (True, False)}
        weights.append(sum(last.values()))
    return [weights[0] / sum(weights)]


def iterate(size):
    return [(1 + Fraction(1, 3) ** size) / 2]


def quicksort(size):
    return [2 * (size + 1) * sum(Fraction(1, k) for k in range(1, size + 1)) - 4 * size]


def coupons(size):
    return [size * sum(Fraction(1, k) for k in range(1, size + 1))]


def shuffle(size):
    return [Fraction(1, factorial(size))] * factorial(size)


def trees(size):
    return [Fraction(comb(2 * size - 2, size - 1) // size, 2 ** (2 * size - 1))]


def composite(size):
    """By geometric series of truncated polynomials."""
    ring, half = fmpq_mpoly_ctx.get(("t", "f")), size // 2

    def truncated(polynomial):
        return ring.from_dict({powers: c for powers, c in polynomial.terms() if max(powers) <= half})

    def over(numerator, constant, rest):
        quotient = ring.constant(0)
        for _ in range(size + 1):
            quotient = truncated((numerator + quotient * rest) / constant)
        return quotient

    t, f = ring.gens()
    t, f = over(t + f * t, 3, t + f), over(f + t * t, 4, t + 2 * f)
    return [over(t + f * t, 3, t + f)[half, half]]


def geometrics(size):
    return [[1 / (2 - z) ** size for z in BIASES]]


def calls(size):
    return ["equivalent"]


def depth(size):
    return [Fraction(size * (size + 1) // 2)]


def lets(size):
    return [Fraction(1, 2)]


def chain(size):
    return [Fraction(1, 2)]


prob = ruin
