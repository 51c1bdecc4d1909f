"""Proved bounds on a least solution, with no exact arithmetic.

The solution grows with the coefficients, so one pass finds all lower bounds and another all upper bounds.
"""

from collections import defaultdict
from collections.abc import Sequence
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
            first = _Pass(groups)
            lower = first.run(schedule)
            upper = _Pass(groups, first).run(schedule)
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
    """Finds an exact ball for each unknown: below it, or, given the pass that did so, above it."""

    def __init__(self, groups: Sequence[Sequence[int]], before: _Pass | None = None) -> None:
        lower = before.values if before else {}
        # By the first unknown of each cycle: where Newton's method ended, and balls that hold the solution.
        self.iterates: dict[int, Vector] = before.iterates if before else {}
        self.solved: dict[int, Vector] = before.solved if before else {}
        side = 1 if before else -1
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
        found = self.solved.get(next(iter(block))) or self.cycle(block)
        capped = {i: self.caps[i] for i in block if i in self.caps} if found is None else {}
        if not capped:
            self.store(dict.fromkeys(block, UNBOUNDED) if found is None else found)
            return
        self.store(capped)
        for part, loops in split({i: terms for i, terms in block.items() if i not in capped}):
            self.solve(part, loops)

    def cycle(self, equations: Block) -> Vector | None:
        """None stands for ∞."""
        name, block = next(iter(equations)), localise(equations, self.values)
        # Every unknown here is positive, so one infinite coefficient makes them all infinite.
        if not all(w.is_finite() for terms in block.values() for w, _ in terms):
            return None
        if is_linear(block) and name not in self.iterates:
            with suppress(Exhausted):
                origin = dict.fromkeys(block, ZERO)
                factors = Factors(jacobian(block, origin), ONE, 30_000 + 8 * sum(map(len, block.values())))
                solution = factors.solve(apply(block, origin)) if factors.failed is None else {}
                if solution and all(value.rel_accuracy_bits() > ctx.prec // 2 for value in solution.values()):
                    if all(j in block for terms in equations.values() for _, js in terms for j in js):
                        self.solved[name] = solution
                    return solution
        block = {i: [(self.end(w), js) for w, js in terms] for i, terms in block.items()}
        if self.side > 0:
            start = self.iterates.get(name)
            return above(block, newton(block, start if start and start.keys() == block.keys() else None))
        iterate = newton(block)
        self.iterates[name] = iterate.point
        if diverges(block, iterate):
            return None
        return below(block, iterate) or self.kleene(block)

    def kleene(self, block: Block) -> Vector:
        x = dict.fromkeys(block, ZERO)
        for _ in range(min(1000, 2 + WORK // sum(map(len, block.values())))):
            for i, terms in block.items():
                x[i] = self.end(evaluate(terms, x, ZERO))
        return x
