"""The total weight of the paths from the first state of a graph to each of its final states."""

from collections.abc import Sequence

from pcoh.algebra.components import components
from pcoh.algebra.linear.sweep import Moves, forward, sweep
from pcoh.algebra.linear.systems import resolve
from pcoh.algebra.linear.work import ONE, ZERO, Row, Work, check_length, check_size, is_symbolic, losses
from pcoh.algebra.rational import Weight
lazy from pcoh.algebra.linear.rounds import contract

# From so many edges on, rounds of elimination repay the import of NumPy.
LARGE = 4000


def absorb(
    size: int, sources: Sequence[int], targets: Sequence[int], weights: Sequence[Weight], finals: Sequence[int]
) -> list[Weight]:
    """Edge i goes from `sources[i]` to `targets[i]` with a positive weight. Finals have no edges out.

    Raises `Diverges` if a total is infinite, `Unproved` if that may depend on the parameters, and `Exhausted` if the
    exact numbers are out of reach.
    """
    if len(sources) < LARGE and (short := forward(size, sources, targets, weights)):
        return [short[final] or ZERO for final in finals]
    work = Work()
    if len(sources) >= LARGE:
        if is_symbolic(weights):
            work.stochastic = _losses(_moves(size, sources, targets, weights)[0], range(size)) <= {0, 1}
        size, sources, targets, weights, finals = contract(size, sources, targets, weights, finals, work)
    moves, waiting = _moves(size, sources, targets, weights)
    flow = sweep(moves, waiting, len(sources), work)
    if any(waiting):
        _through_cycles(moves, flow, finals, is_symbolic(weights), work)
    totals = [flow.get(final, ZERO) for final in finals]
    for total in totals:
        check_length(total.height_bits())
    return work.conclude([totals])[0]


def _moves(
    size: int, sources: Sequence[int], targets: Sequence[int], weights: Sequence[Weight]
) -> tuple[Moves, list[int]]:
    """The edges out of each state, and the number into it."""
    moves: Moves = [[] for _ in range(size)]
    waiting = [0] * size
    for source, target, weight in zip(sources, targets, weights, strict=True):
        moves[source].append((target, weight))
        waiting[target] += 1
    return moves, waiting


def _losses(moves: Moves, states: Sequence[int]) -> set[int | None]:
    return losses([weight for _, weight in moves[state]] for state in states)


def _through_cycles(moves: Moves, flow: Row, finals: Sequence[int], symbolic: bool, work: Work) -> None:
    """Push all the flow on to the finals, one strongly connected component at a time."""
    roots = [state for state in flow if moves[state]]
    found = list(components(roots, lambda state: [target for target, _ in moves[state]]))
    alive, inner, trapped = set(finals), [], False
    for component in found:
        if any(target in alive for state in component for target, _ in moves[state]):
            alive.update(component)
            inner.append(component)
        elif component[0] not in alive:
            trapped = True
    if len(finals) == 1 and not trapped and _losses(moves, [state for c in inner for state in c]) == {0}:
        flow[finals[0]] = sum((flow[root] for root in roots), flow.get(finals[0], ZERO))
        return
    stochastic = work.stochastic
    for component in reversed(inner):
        inflow = {state: flow.pop(state) for state in component if state in flow}
        mass: Weight = ONE
        if len(inflow) == 1:
            # What has come in may be long, so it stays out of the system.
            [(entry, mass)] = inflow.items()
            inflow = {entry: ONE}
        exits = moves[component[0]]
        if len(component) > 1 or any(target == component[0] for target, _ in exits):
            work.stochastic = stochastic or (symbolic and _losses(moves, component) <= {0, 1})
            exits = _outflow(moves, component, inflow, alive, work)
        work.charge(mass, len(exits))
        for target, weight in exits:
            flow[target] = flow[target] + mass * weight if target in flow else mass * weight


def _outflow(moves: Moves, component: list[int], inflow: Row, alive: set[int], work: Work) -> list[tuple[int, Weight]]:
    """What leaves a component for each state outside. The unknowns are the total weights y = inflow + yA of visits."""
    outside = {target for state in component for target, _ in moves[state]}.difference(component)
    if len(outside) == 1 and _losses(moves, component) == {0}:
        return [(outside.pop(), sum(inflow.values(), ZERO))]
    check_size(len(component))
    rows: dict[int, Row] = {state: {} for state in (*component, *outside)}
    for state in component:
        for target, weight in moves[state]:
            row = rows[target]
            row[state] = row[state] + weight if state in row else weight
    for state, weight in inflow.items():
        rows[state][-1] = weight
    outputs = {target: row for target in outside if (row := rows.pop(target)) and target in alive}
    resolve(rows, list(outputs.values()), work)
    return [(target, output.get(-1, ZERO)) for target, output in outputs.items()]
