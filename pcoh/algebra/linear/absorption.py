"""The total weight of the paths from the first state of a graph to each of its final states."""

from collections.abc import Sequence

from pcoh.algebra.linear.systems import resolve
from pcoh.algebra.linear.work import ONE, ZERO, Row, Work
from pcoh.algebra.rational import Weight


def absorb(
    size: int, sources: Sequence[int], targets: Sequence[int], weights: Sequence[Weight], finals: Sequence[int]
) -> list[Weight]:
    into: list[Row] = [{} for _ in range(size)]
    for source, target, weight in zip(sources, targets, weights, strict=True):
        into[target][source] = into[target].get(source, ZERO) + weight
    rows, pending = {}, list(finals)
    while pending:
        state = pending.pop()
        if state not in rows:
            rows[state] = into[state]
            pending += into[state]
    into[0][-1] = ONE
    outputs: list[Row] = [{final: ONE} for final in finals]
    work = Work()
    resolve(rows, outputs, work)
    return work.conclude([[output.get(-1, ZERO) for output in outputs]])[0]
