"""The operational kernel as a seeded, weighted sampler.

All runs start as one term, whose real constants are arrays with an entry for each run. They take each step together,
and part ways only where a test or a discrete draw gives them different results.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from pcoh.algebra.budget import Exhausted, progress
from pcoh.errors import PcohError
from pcoh.model.points import Constructed
from pcoh.semantics.continuous.domains import DOMAINS, no_posterior
from pcoh.semantics.continuous.floats import FUNCTIONS, Floats, draw
from pcoh.semantics.primitives import DISTRIBUTIONS
from pcoh.semantics.reduction.nodes import Node
from pcoh.semantics.reduction.rules import Effect, Frame
from pcoh.semantics.reduction.sampler import WORK_PER_STEP, Sampler
from pcoh.semantics.syntax.terms import TypedProgram
from pcoh.trampoline import Recursion, each, run

type Indices = NDArray[np.intp]
# `norm` draws from this many weighted runs of its term for each run outside; no more than MOST_RUNS exist at once.
PARTICLES, MOST_RUNS = 100, 10_000_000


@dataclass(frozen=True, eq=False)
class Lanes:
    """A real with a value for each of some runs, which are numbered among those at one depth of `norm`."""

    depth: int
    runs: Indices
    values: Floats


@dataclass(frozen=True)
class Batch:
    """Runs that are at one term. `runs` has their numbers, after those of the runs outside each `norm` around them."""

    node: Node
    context: Frame | None
    runs: tuple[Indices, ...]
    steps: int = 0

    def part(self, chosen: NDArray[Any]) -> Batch:
        return replace(self, runs=tuple(level[chosen] for level in self.runs))

    def floats(self, value: Any) -> Floats:
        if isinstance(value, Lanes):
            runs = self.runs[value.depth]
            return value.values if runs is value.runs else value.values[np.searchsorted(value.runs, runs)]
        return np.full(len(self.runs[0]), float(arb(value)))

    def lanes(self, values: Floats) -> Lanes:
        return Lanes(len(self.runs) - 1, self.runs[-1], values)


class Group(NamedTuple):
    """Runs whose results have one shape: a point with `Lanes` in place of each real."""

    point: Any
    runs: Indices


class Draws(NamedTuple):
    """`log_weights` has an entry for every run: the logarithm of the product of its scores."""

    groups: list[Group]
    log_weights: Floats
    failed: int
    cut: int


class WeightedSampler(Sampler):
    shares = False

    def __init__(self, program: TypedProgram, seed: int = 0, steps: int | None = None) -> None:
        super().__init__(program, seed, steps)
        self.generator = np.random.default_rng([abs(seed), seed < 0])
        self.returns = program.language == "cbpv"

    def draws(self, runs: int) -> Draws:
        if runs > MOST_RUNS:
            raise PcohError(f"at most {MOST_RUNS:,} runs of a program with reals can be made at once")
        log_weights, groups, ends = np.zeros(runs), [], {"failed": 0, "cut": 0}
        with np.errstate(all="ignore"):
            for batch in self._finished(Batch(self.main, None, (np.arange(runs),)), log_weights):
                if batch.node.is_value and batch.context is None:
                    groups.append(Group(run(_point(batch.node, batch)), batch.runs[0]))
                else:
                    ends["failed" if batch.node.label.form == "omega" else "cut"] += len(batch.runs[0])
        return Draws(groups, log_weights, ends["failed"], ends["cut"])

    def _finished(self, start: Batch, log_weights: Floats) -> Iterator[Batch]:
        rules, pending, done = self.rules, [start], 0
        while pending:
            batch = pending.pop()
            (node, context), steps = rules.redex(batch.node, batch.context), batch.steps
            limit = rules.store.work + (self.steps - steps) * WORK_PER_STEP
            reduct: Node | Effect | None = None
            while steps < self.steps and not node.is_value and node.label.form != "omega" and rules.store.work <= limit:
                steps += 1
                try:
                    reduct = rules.contract(node)
                except Exhausted:
                    break
                if not isinstance(reduct, Node):
                    break
                node, context = rules.redex(reduct, context)
            batch = Batch(node, context, batch.runs, steps)
            if isinstance(reduct, Effect):
                for part, value in self._results(reduct, batch, log_weights):
                    if len(part.runs[0]):
                        pending.append(
                            replace(part, node=rules.omega(node) if value is None else rules.resume(reduct, value))
                        )
            else:
                if not node.is_value and node.label.form != "omega" and steps >= self.steps:
                    self.steps = max(self._fewest, self.steps // 2)
                progress.get()("sampling", done := done + len(batch.runs[0]))
                yield batch

    def _results(self, effect: Effect, batch: Batch, log_weights: Floats) -> list[tuple[Batch, Any]]:
        """The parts of a batch, each with the effect's result; None if it never returns."""
        name, count = effect.name, len(batch.runs[0])
        if name == "norm":
            return list(self._resampled(effect, batch))
        if name == "rand":
            if not 0 < (n := effect.arguments[0]) < 1 << 62:
                return [(batch.part(np.array([i])), self.perform(effect)) for i in range(count)]
            return [(batch.part(chosen), k) for k, chosen in _grouped(self.generator.integers(n, size=count))]
        if effect.arguments and isinstance(effect.arguments[0], tuple):  # the reals of two pairs or data
            same = np.all([batch.floats(a) == batch.floats(b) for a, b in zip(*effect.arguments, strict=True)], axis=0)
            return _sides(batch, same == (name == "equal"), True, False)
        arguments = [batch.floats(value) for value in effect.arguments]
        for condition in DOMAINS.get(name, ()):
            margin = condition.margin(*arguments)
            if np.any(margin <= 0 if condition.strict else margin < 0):
                raise PcohError(f"{condition.need}, and in a run this is not so", effect.span)
        if name in ("choice", "flip", "coin"):
            heads = self.generator.random(count) < (arguments[0] if arguments else 0.5)
            return _sides(batch, heads, *((True, False) if name == "flip" else (0, 1)))
        if name == "score":
            log_weights[batch.runs[-1]] += np.log(arguments[0])
            return _sides(batch, arguments[0] > 0, (), None)
        if name == "divide" and not np.all(defined := arguments[1] != 0):
            rest = batch.part(defined)
            return [(batch.part(~defined), None), *(self._results(effect, rest, log_weights) if defined.any() else ())]
        if name in DISTRIBUTIONS:
            return [(batch, batch.lanes(draw(self.generator, name, arguments, count)))]
        values = np.broadcast_to(FUNCTIONS[name](*arguments), count)
        if values.dtype == bool:
            return _sides(batch, values, True, False)
        if np.isnan(values).any():
            raise PcohError("a run went past the range of floating point; `pcoh denote` has no such limit", effect.span)
        return [(batch, batch.lanes(values))]

    def _resampled(self, effect: Effect, batch: Batch) -> Iterator[tuple[Batch, Node | None]]:
        """Each run takes one of its own particles, by weight, and fails if none has any.

        That is the posterior only in the limit of many particles.
        """
        count = len(batch.runs[0])
        width = max(PARTICLES, 10_000 // count)
        if count * width > MOST_RUNS:
            raise PcohError(f"this `norm` needs more than {MOST_RUNS:,} runs at once; ask for fewer runs", effect.span)
        runs = (*(np.repeat(level, width) for level in batch.runs), np.arange(count * width))
        log_weights, ends, owner = np.zeros(count * width), list[Batch](), np.full(count * width, -1)
        for end in self._finished(Batch(effect.arguments[0], None, runs, batch.steps), log_weights):
            if end.node.is_value and end.context is None:
                owner[end.runs[-1]] = len(ends)
                ends.append(end)
        # The largest of the weights' logarithms plus Gumbel noise is at a particle drawn by weight.
        keys = np.where(owner >= 0, log_weights + self.generator.gumbel(size=count * width), -np.inf)
        picked = keys.reshape(count, width).argmax(axis=1) + np.arange(count) * width
        if np.all(owner[picked] < 0):
            raise no_posterior("zero in every particle that was drawn", effect.span)
        for index, chosen in _grouped(owner[picked]):
            part = batch.part(chosen)
            if index < 0:
                yield part, None
                continue
            inner = replace(part, runs=(*part.runs, picked[chosen]))
            value = run(self._lifted(ends[index].node, inner, part))
            yield part, value.parts[0] if self.returns else value

    def _lifted(self, node: Node, inner: Batch, outer: Batch) -> Recursion[Node]:
        if isinstance(node.constant, Lanes):
            return self.rules.store.constant(outer.lanes(inner.floats(node.constant)))
        if not node.parts:
            return node
        return self.rules.store.make(node.label, (yield each(self._lifted(part, inner, outer) for part in node.parts)))


def _sides(batch: Batch, test: NDArray[Any], yes: Any, no: Any) -> list[tuple[Batch, Any]]:
    if test.all() or not test.any():
        return [(batch, yes if test.all() else no)]
    return [(batch.part(test), yes), (batch.part(~test), no)]


def _grouped(keys: NDArray[Any]) -> Iterator[tuple[int, Indices]]:
    """Each key with its positions, in increasing order."""
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts[1:]), strict=True)


def _point(node: Node, batch: Batch) -> Recursion[Any]:
    if node.constant is not None:
        return batch.lanes(batch.floats(node.constant)) if isinstance(node.constant, Lanes | fmpq) else node.constant
    parts = yield each(_point(part, batch) for part in node.parts)
    form = node.label.form
    return parts[0] if form == "return" else parts if form == "pair" else Constructed(node.label.datum, parts)
