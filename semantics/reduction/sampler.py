"""Runs of a program, with exact coins from a seeded generator."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, Literal, NamedTuple

from flint import fmpq

from pcoh.algebra.budget import Exhausted, progress
from pcoh.algebra.chains.states import ONE
from pcoh.algebra.collector import no_collection
from pcoh.errors import PcohError
from pcoh.semantics.reduction.chain import Chain, Folding
from pcoh.semantics.reduction.effects import results
from pcoh.semantics.reduction.nodes import Node, Store
from pcoh.semantics.reduction.results import Points, require_observable
from pcoh.semantics.reduction.rules import Effect
from pcoh.semantics.reduction.source import start
from pcoh.semantics.syntax.terms import TypedProgram

# Unless a limit is given, a run has this many steps, and each run that is cut halves that, down to FEWEST_STEPS.
# The shortcuts of `Chain` are then taken, and a stretch of certain steps that has been made before counts as one.
STEPS = 100_000
FEWEST_STEPS = 1000
WORK_PER_STEP = 50  # one step can square a number, or rebuild a long term
LONGEST_STRETCH = 64
MOST_REMEMBERED = 500_000  # nodes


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


class Stretch(NamedTuple):
    """What a term does in any context, up to a value, Ω or an effect, or for a while: it becomes `node` in `frames`."""

    node: Node
    frames: tuple[tuple[Node, int], ...]  # the outermost first
    effect: Effect | None  # what `node` does, if that is known to be one
    steps: int
    work: int


class Sampler:
    """Follows one path of the reduction at a time. A subclass gives more effects a meaning by overriding `perform`."""

    # Whether equal terms are one object, so that a stretch of steps is made only once.
    shares = True

    def __init__(self, program: TypedProgram, seed: int = 0, steps: int | None = None) -> None:
        require_observable(program)
        if program.parameters:
            raise PcohError(f"a run needs a value for {', '.join(program.parameters)}; give it with --set")
        self._contract: Callable[[Node], Node | Effect | None]
        if self.shares and steps is None:
            chain = Chain(program, Folding())
            self.rules, self.main, self._contract = chain.rules, chain.start[1], chain.contract
        else:
            self.rules, self.main = start(program, Store(self.shares))
            self._contract = self.rules.contract
        self.random = Random(seed)
        self.steps, self._fewest = (STEPS, FEWEST_STEPS) if steps is None else (steps, steps)
        self.weight: Any = ONE  # of the run in progress
        self._counts_all = steps is not None
        self._stretches: dict[Node, Stretch] = {}
        self._coins: dict[Node, tuple[Any, Any, int, int]] = {}

    def perform(self, effect: Effect) -> Any:
        """The effect's result, for `Rules.resume`; None if it never returns."""
        if effect.name == "rand":
            return self.random.randrange(effect.arguments[0]) if effect.arguments[0] else None
        if (coin := self._coins.get(effect.redex)) is None:
            match results(effect):
                case [(value, weight)]:
                    self.weight *= weight
                    self.rules.store.work += weight.height_bits() >> 6
                    return value
                case [(first, fmpq() as p), (second, _)]:
                    coin = self._coins[effect.redex] = first, second, int(p.p), int(p.q)
                case _:
                    return None
        return coin[0] if self.random.randrange(coin[3]) < coin[2] else coin[1]

    def run(self, term: Node) -> Node | Literal["failed", "cut"]:
        """The value that one run of a closed term reaches. Its scores multiply `weight`."""
        rules, store, stretches = self.rules, self.rules.store, self._stretches
        node, frames = term, list[tuple[Node, int]]()
        steps, limit = self.steps, store.work + self.steps * WORK_PER_STEP
        while True:
            if node.is_value:
                if not frames:
                    return node
                node = store.replace(*frames.pop(), node)
                continue
            if node.label.form == "omega":
                return "failed"
            known = stretches.get(node)
            try:
                node, inner, effect, taken, work = known or self._stretch(node, steps)
            except Exhausted:
                return "cut"
            if self._counts_all:
                steps, limit = steps - taken, limit - (work if known else 0)
            else:
                steps -= min(taken, 1) if known else taken
            if steps < 0 or (store.work > limit and (taken or effect)):
                return "cut"
            frames += inner
            if effect:
                if (steps := steps - 1) < 0:
                    return "cut"
                value = self.perform(effect)
                node = rules.omega(node) if value is None else rules.resume(effect, value)

    def _stretch(self, term: Node, most: int) -> Stretch:
        """A step that fails is left for a stretch of its own, since a run may be cut before it."""
        rules, store = self.rules, self.rules.store
        if store.size > MOST_REMEMBERED:
            self._stretches.clear()
            self._coins.clear()
            store.forget()
        before, steps, effect = store.work, 0, None
        node, context = rules.redex(term)
        while not (node.is_value or node.label.form == "omega" or effect):
            if steps and (steps == LONGEST_STRETCH or store.work > before + LONGEST_STRETCH * WORK_PER_STEP):
                break
            try:
                reduct = self._contract(node)
            except PcohError, Exhausted:
                if steps:
                    break
                if most:
                    raise
                raise Exhausted("the run has no step left") from None
            if isinstance(reduct, Effect):
                effect = reduct
            else:
                assert reduct is not None  # the term is closed
                (node, context), steps = rules.redex(reduct, context), steps + 1
        frames = []
        while context is not None:
            frames.append((context.node, context.index))
            context = context.outer
        found = self._stretches[term] = Stretch(node, tuple(reversed(frames)), effect, steps, store.work - before)
        return found

    @no_collection()
    def sample(self, runs: int) -> Samples:
        counts: Counter[Any] = Counter()
        weights: dict[Any, Any] = {}
        ends = {"failed": 0, "cut": 0}
        report = progress.get()
        for done in range(runs):
            report("sampling", done)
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
