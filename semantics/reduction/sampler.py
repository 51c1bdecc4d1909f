"""Runs of a program, with exact coins from a seeded generator."""

from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import Any, Literal

from flint import fmpq

from pcoh.algebra.budget import Exhausted, progress
from pcoh.algebra.chains.states import ONE
from pcoh.errors import PcohError
from pcoh.semantics.reduction.effects import results
from pcoh.semantics.reduction.nodes import Node, Store
from pcoh.semantics.reduction.results import Points, require_observable
from pcoh.semantics.reduction.rules import Effect
from pcoh.semantics.reduction.source import start
from pcoh.semantics.syntax.terms import TypedProgram

# Unless a limit is given, a run has this many steps, and each run that is cut halves that, down to FEWEST_STEPS.
STEPS = 100_000
FEWEST_STEPS = 1000
WORK_PER_STEP = 50  # one step can square a number, or rebuild a long term


@dataclass(frozen=True)
class Samples:
    """Of `runs` runs, how many gave each point, how many `failed` (reached Ω) and how many were `cut`.

    `weights` has, for each point, the sum of its runs' weights: its count, unless the program has scores. No run was
    cut before `steps` steps.
    """

    runs: int
    counts: dict[Any, int]
    weights: dict[Any, Any]
    failed: int
    cut: int
    steps: int


class Sampler:
    """Follows one path of the reduction at a time. A subclass gives more effects a meaning by overriding `perform`."""

    def __init__(self, program: TypedProgram, seed: int = 0, steps: int | None = None) -> None:
        require_observable(program)
        if program.parameters:
            raise PcohError(f"a run needs a value for {', '.join(program.parameters)}; give it with --set")
        self.rules, self.main = start(program, Store(shared=False))
        self.random = Random(seed)
        self.steps, self._fewest = (STEPS, FEWEST_STEPS) if steps is None else (steps, steps)
        self.weight: Any = ONE  # of the run in progress

    def perform(self, effect: Effect) -> Any:
        """The effect's result, for `Rules.resume`; None if it never returns."""
        if effect.name == "rand":
            return self.random.randrange(effect.arguments[0]) if effect.arguments[0] else None
        match results(effect):
            case [(value, weight)]:
                self.weight *= weight
                self.rules.store.work += weight.height_bits() >> 6
                return value
            case [(first, fmpq() as p), (second, _)]:
                return first if self.random.randrange(int(p.q)) < p.p else second
        return None

    def run(self, term: Node) -> Node | Literal["failed", "cut"]:
        """The value that one run of a closed term reaches. Its scores multiply `weight`."""
        rules, store = self.rules, self.rules.store
        limit = store.work + self.steps * WORK_PER_STEP
        node, context = rules.redex(term)
        for _ in range(self.steps):
            if node.is_value or node.label.form == "omega" or store.work > limit:
                break
            try:
                reduct = rules.contract(node)
            except Exhausted:
                break
            if isinstance(reduct, Effect):
                value = self.perform(reduct)
                reduct = rules.omega(node) if value is None else rules.resume(reduct, value)
            assert reduct is not None  # the term is closed
            node, context = rules.redex(reduct, context)
        return node if node.is_value else "failed" if node.label.form == "omega" else "cut"

    def sample(self, runs: int) -> Samples:
        counts: Counter[Any] = Counter()
        weights: dict[Any, Any] = {}
        ends = {"failed": 0, "cut": 0}
        for done in range(runs):
            progress.get()("sampling", done)
            self.weight = ONE
            end = self.run(self.main)
            if isinstance(end, Node):
                point = Points().of(end)
                counts[point] += 1
                weights[point] = weights.get(point, 0) + self.weight
            else:
                ends[end] += 1
                self.steps = max(self._fewest, self.steps // 2) if end == "cut" else self.steps
        return Samples(runs, dict(counts), weights, ends["failed"], ends["cut"], self.steps)


def sample(program: TypedProgram, runs: int, seed: int = 0, steps: int | None = None) -> Samples:
    """`runs` independent runs of at most `steps` steps each. One seed always gives the same runs."""
    return Sampler(program, seed, steps).sample(runs)
