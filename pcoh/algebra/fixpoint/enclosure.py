"""Proved bounds on a least solution, with no exact arithmetic.

The solution grows with the coefficients, so one pass finds all lower bounds and another all upper bounds.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from flint import arb, ctx, fmpq

from pcoh.algebra.algebraic import Algebraic, ball, precisions
from pcoh.algebra.bounds import INFINITY, Bounds, End, Infinity, end_below
from pcoh.algebra.budget import Exhausted
from pcoh.algebra.fixpoint.factor import Factors
from pcoh.algebra.fixpoint.newton import ONE, WORK, ZERO, Vector, above, apply, below, diverges, newton
from pcoh.algebra.fixpoint.structure import Block, Equations, blocks, evaluate, is_linear, jacobian, localise, split

UNBOUNDED = arb.pos_inf()
# The precision is doubled while it is below this many bits for each digit, and the work allows it.
BITS_PER_DIGIT = 256
LADDER_WORK = 3_000_000


def enclose(
    equations: Equations, groups: Sequence[Sequence[int]], wanted: Sequence[int], digits: int, reason: str
) -> list[Bounds]:
    """Every run climbs the same ladder of precisions and keeps the best ends, so more digits never widen them."""
    schedule = _schedule(equations, groups, wanted)
    size = sum(len(terms) * (8 if cyclic else 1) for block, cyclic in schedule for terms in block.values())
    best = [Bounds(fmpq(), INFINITY)] * len(wanted)
    for bits in precisions(128):
        with ctx.workprec(bits):
            lower = _Pass(-1, groups, {}).run(schedule)
            upper = _Pass(1, groups, lower).run(schedule)
            found = [
                Bounds(max(old.lower, _end(lower[i], -1)), min(old.upper, _end(upper[i], 1)), reason)
                for i, old in zip(wanted, best, strict=True)
            ]
        unsettled = [(old, new) for old, new in zip(best, found, strict=True) if not _settled(new, digits)]
        best = found
        stuck = bits > 256 and all(old.width <= new.width * fmpq(1025, 1024) for old, new in unsettled)
        if not unsettled or stuck or bits > BITS_PER_DIGIT * digits:
            break
        if size * (bits // 128) > LADDER_WORK or (bits > 4 * digits and size * bits > LADDER_WORK):
            break
    return [bounds.rounded(digits + 1) for bounds in best]


def enclosed_components(
    equations: Equations, groups: Sequence[Sequence[int]], wanted: Sequence[int]
) -> Iterator[tuple[dict[int, Bounds], dict[int, fmpq] | None, frozenset[int]]]:
    """At the current precision: the bounds of each component, the v that proves the lower ones, and the capped."""
    schedule = _schedule(equations, groups, wanted)
    low = _Pass(-1, groups, {}, witnessed=True)
    high = _Pass(1, groups, low.run(schedule), witnessed=True)
    high.run(schedule)
    for block, _ in schedule:
        bounds = {i: Bounds(_end(low.values[i], -1), _end(high.values[i], 1)) for i in block}
        vector = {i: low.vector[i].fmpq() for i in block if i in low.vector}
        yield bounds, vector or None, frozenset(i for i in block if i in high.caps and high.values[i] == high.caps[i])


def _schedule(equations: Equations, groups: Sequence[Sequence[int]], wanted: Sequence[int]) -> list[tuple[Block, bool]]:
    schedule = list(blocks(equations, wanted))
    needed = {i for block, _ in schedule for i in block}
    # Only the other members of its group can bound a critical unknown from above.
    others = [i for group in groups if not needed.isdisjoint(group) for i in group if i not in needed]
    if others and any(cyclic for _, cyclic in schedule):
        schedule = list(blocks(equations, [*wanted, *others]))
    return schedule


def _settled(bounds: Bounds, digits: int) -> bool:
    return bool(bounds.width <= bounds.lower * fmpq(10) ** -(digits + 1))


def _end(point: arb, side: int) -> End:
    if not point.is_finite():
        return INFINITY
    return end_below(point) if side < 0 else -end_below(-point)


class _Pass:
    """Finds an exact ball for each unknown: below it if `side` is -1, and above it if `side` is 1.

    If `witnessed`, cycles get bounds that a checker can confirm by substituting them, and `vector` keeps each v.
    """

    def __init__(
        self, side: int, groups: Sequence[Sequence[int]], lower: Mapping[int, arb], witnessed: bool = False
    ) -> None:
        self.witnessed = witnessed
        self.vector: Vector = {}
        self.side = side
        self.values: Vector = {}
        self.weights: dict[int, arb] = {}
        self.caps: Vector = defaultdict(lambda: UNBOUNDED)
        for group in groups if side > 0 else ():
            spare = ONE - sum((lower.get(i, ZERO) for i in group), ZERO)
            for i in group:
                self.caps[i] = min(self.caps[i], (spare + lower.get(i, ZERO)).upper(), ONE)

    def run(self, schedule: Sequence[tuple[Block, bool]]) -> Vector:
        for block, cyclic in schedule:
            self.solve({i: [(self.weight(w), js) for w, js in terms] for i, terms in block.items()}, cyclic)
        return self.values

    def weight(self, weight: Any) -> arb:
        if id(weight) not in self.weights:
            if isinstance(weight, Infinity):
                self.weights[id(weight)] = UNBOUNDED
            else:
                self.weights[id(weight)] = ball(weight, ctx.prec) if isinstance(weight, Algebraic) else arb(weight)
        return self.weights[id(weight)]

    def end(self, value: arb) -> arb:
        if not value.is_finite():
            return UNBOUNDED
        return value.upper() if self.side > 0 else value.lower().max(ZERO)

    def store(self, values: Vector) -> None:
        for i, value in values.items():
            self.values[i] = min(self.end(value), self.caps[i]) if i in self.caps else self.end(value)

    def solve(self, block: Block, cyclic: bool) -> None:
        if not cyclic:
            self.store({i: evaluate(terms, self.values, ZERO) for i, terms in block.items()})
            return
        local = localise(block, self.values)
        # Every unknown here is positive, so one infinite coefficient makes them all infinite.
        if all(w.is_finite() for terms in local.values() for w, _ in terms):
            found = self.cycle({i: [(self.end(w), js) for w, js in terms] for i, terms in local.items()})
        else:
            found = None
        capped = {i: self.caps[i] for i in block if i in self.caps} if found is None else {}
        if not capped:
            self.store(dict.fromkeys(block, UNBOUNDED) if found is None else found)
            return
        self.store(capped)
        for part, loops in split({i: terms for i, terms in block.items() if i not in capped}):
            self.solve(part, loops)

    def cycle(self, block: Block) -> Vector | None:
        """None stands for ∞."""
        if is_linear(block) and not self.witnessed:
            with suppress(Exhausted):
                origin = dict.fromkeys(block, ZERO)
                factors = Factors(jacobian(block, origin), ONE, 30_000 + 8 * sum(map(len, block.values())))
                if factors.failed is None:
                    solution = factors.solve(apply(block, origin))
                    if all(value.is_finite() for value in solution.values()):
                        return solution
        iterate = newton(block)
        if self.side > 0:
            return above(block, iterate)
        if diverges(block, iterate):
            return None
        proved = below(block, iterate)
        if proved is None:
            return self.kleene(block)
        self.vector |= proved[1]
        return proved[0]

    def kleene(self, block: Block) -> Vector:
        x = dict.fromkeys(block, ZERO)
        for _ in range(min(1000, 2 + WORK // sum(map(len, block.values())))):
            for i, terms in block.items():
                x[i] = self.end(evaluate(terms, x, ZERO))
        return x
