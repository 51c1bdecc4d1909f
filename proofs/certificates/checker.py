"""Checks that l ≤ μ ≤ u, where μ is the least solution in [0, ∞] of x = f(x). An exact value is both l and u.

The coefficients of f are positive. The unknowns come in blocks, and an equation mentions no later block.

*Above.* If u ≥ 0 and f(u) ≤ u, every iterate of f from 0 is below u, and so is their limit μ.

*Below.* Let 0 < l ≤ f(l), and l ≤ μ on the earlier blocks. Let J be the Jacobian of f at l in the block's own
unknowns, and v > 0 with J·v ≤ v. Call an unknown slack if (J·v)ᵢ < vᵢ or its equation is not linear in the block. If
every unknown of the block is slack or depends on one that is, then l ≤ μ on the block.

For let m = min(l, μ) and d = l − m. Then d ≤ f(l) − f(m) ≤ J·d, as f is monotone, and convex in positive directions.
Suppose that t = max dᵢ/vᵢ is positive. Where it is reached, t·vᵢ = dᵢ ≤ (J·d)ᵢ ≤ t·(J·v)ᵢ ≤ t·vᵢ, with equality
throughout. So t is also reached at all that i depends on in the block, and i is not slack, since with those d positive
a non-linear term would make the convexity strict. Then i leads to no slack unknown, which is absurd.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from pcoh.errors import abridged
from pcoh.proofs.certificates import reading
from pcoh.proofs.certificates.reading import Unknown, typed
from pcoh.proofs.certificates.rings import Rationals, Refuted, ring_of


def check(found: dict[str, Any]) -> None:
    """Takes what `reading.document` gives. Raises Refuted or Unreadable."""
    checker = _Checker(ring_of(found["numbers"]))
    for block in typed(found["blocks"], list, "`blocks`"):
        checker.block([reading.unknown(unknown) for unknown in typed(block, list, "a block")])
    results = []
    for point, claim in typed(found["results"], dict, "`results`").items():
        lower, upper, index = reading.ends(claim, "unknown", "a result")
        if not 0 <= typed(index, int, "an index") < len(checker.lower):
            raise Refuted(f"the result at {abridged(point)} names an unknown that there is not")
        checker.claim(f"the result at {abridged(point)}", lower, upper, [index])
        results.append(index)
    lower, upper = reading.ends(found["mass"], "", "the mass")
    checker.claim("the mass", lower, upper, results)
    if found["sha256"] != reading.checksum(found):
        raise Refuted("it was changed after it was written: its checksum does not match")


class _Checker:
    def __init__(self, ring: Rationals) -> None:
        self.ring, self.zero = ring, ring.read("0")
        self.lower: list[Any] = []
        self.upper: list[Any] = []

    def at_most(self, a: Any, b: Any) -> bool:
        gap = self.ring.add(b, a, -1)
        return self.ring.is_zero(gap) or self.ring.is_positive(gap)

    def claim(self, what: str, lower: Any, upper: Any, unknowns: list[int]) -> None:
        low, high = (reduce(self.ring.add, (ends[i] for i in unknowns), self.zero) for ends in (self.lower, self.upper))
        if not self.at_most(self.ring.read(lower), low) or not self.at_most(high, self.ring.read(upper)):
            raise Refuted(f"{what} does not follow from the values of the unknowns")

    def block(self, unknowns: list[Unknown]) -> None:
        ring, first = self.ring, len(self.lower)
        self.lower += (ring.read(x.lower) for x in unknowns)
        self.upper += (ring.read(x.upper) for x in unknowns)
        direction = {i: ring.read(x.direction) for i, x in enumerate(unknowns, first)}
        for i, x in enumerate(unknowns, first):
            if not ring.is_positive(self.lower[i]) or not self.at_most(self.lower[i], self.upper[i]):
                raise Refuted(f"the value of {x.name} is not shown to be positive, or its bounds are not in order")
            if not ring.is_positive(direction[i]):
                raise Refuted(f"the direction at {x.name} is not shown to be positive")
        equations = {i: self.equation(x) for i, x in enumerate(unknowns, first)}
        slopes = {}
        for i, x in enumerate(unknowns, first):
            below, slopes[i] = self.evaluate(equations[i], self.lower, direction)
            above, _ = self.evaluate(equations[i], self.upper, {})
            if not self.at_most(self.lower[i], below) or not self.at_most(above, self.upper[i]):
                raise Refuted(f"the equation of {x.name} does not hold at the claimed values or bounds")
        slack, users = [], {i: list[int]() for i in direction}
        for i, x in enumerate(unknowns, first):
            if not self.at_most(slopes[i], direction[i]):
                raise Refuted(f"the solution is not shown to be the least: J·v ≤ v fails at {x.name}")
            own = [[j for j in factors if j >= first] for _, factors in equations[i]]
            if any(len(factors) > 1 for factors in own) or ring.is_positive(ring.add(direction[i], slopes[i], -1)):
                slack.append(i)
            for j in {j for factors in own for j in factors}:
                users[j].append(i)
        for i in direction.keys() - _reached(slack, users.__getitem__):
            name = unknowns[i - first].name
            raise Refuted(f"the solution is not shown to be the least: {name} is on a linear loop of weight 1")

    def equation(self, unknown: Unknown) -> list[tuple[Any, list[int]]]:
        monomials = [(self.ring.read(coefficient), factors) for coefficient, factors in unknown.equation]
        if not all(self.ring.is_positive(coefficient) for coefficient, _ in monomials):
            raise Refuted(f"a coefficient in the equation of {unknown.name} is not shown to be positive")
        if any(j >= len(self.lower) for _, factors in monomials for j in factors):
            raise Refuted(f"the equation of {unknown.name} mentions an unknown that is in a later block, or in none")
        return monomials

    def evaluate(self, monomials: list[tuple[Any, list[int]]], x: list[Any], v: dict[int, Any]) -> tuple[Any, Any]:
        """A polynomial at x, and its derivative there in the direction v."""
        add, multiply = self.ring.add, self.ring.multiply
        total = total_slope = self.zero
        for value, factors in monomials:
            slope = self.zero
            for j in factors:
                slope = multiply(slope, x[j])
                slope = add(slope, multiply(value, v[j])) if j in v else slope
                value = multiply(value, x[j])
            total, total_slope = add(total, value), add(total_slope, slope)
        return total, total_slope


def _reached(starts: list[int], successors: Callable[[int], list[int]]) -> set[int]:
    seen, pending = set(starts), list(starts)
    while pending:
        new = [node for node in successors(pending.pop()) if node not in seen]
        seen.update(new)
        pending += new
    return seen
