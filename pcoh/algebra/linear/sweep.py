"""Pushing weight forward through the states that no cycle leads to, each once all its predecessors are done."""

from collections.abc import Sequence
from functools import reduce

from flint import fmpq, fmpz

from pcoh.algebra.linear.work import ONE, Row, Work
from pcoh.algebra.rational import Weight

type Moves = list[list[tuple[int, Weight]]]

# From so many edges on, it pays to find common denominators.
SCALED = 200
# Numbers up to this length cost less than their accounting.
SHORT = 512


def forward(
    size: int, sources: Sequence[int], targets: Sequence[int], weights: Sequence[Weight]
) -> list[Weight | None] | None:
    """The weight that reaches each state, if the edges are sorted by source, lead onwards and carry short numbers."""
    flow: list[Weight | None] = [ONE, *[None] * (size - 1)]
    current = 0
    mass: Weight = ONE
    for source, target, weight in zip(sources, targets, weights, strict=True):
        if source != current:
            reached = flow[source]
            if source < current or reached is None or reached.height_bits() > SHORT:
                return None
            current, mass = source, reached
        if target <= source or weight.height_bits() > SHORT:
            return None
        share = mass * weight if source else weight
        earlier = flow[target]
        flow[target] = share if earlier is None else earlier + share
    return flow


def sweep(moves: Moves, waiting: list[int], edges: int, work: Work) -> Row:
    """The weight that reaches each state where the sweep stops: at one without moves, or one that is still waiting.

    `waiting` counts the edges into each state, and is counted down.
    """
    flow: Row = {0: ONE}
    ready = [] if waiting[0] else [0]
    if ready and edges >= SCALED:
        flow, ready = _scaled(moves, waiting, work)
    for state in ready:
        if row := moves[state]:
            mass = flow.pop(state)
            if mass.height_bits() > SHORT:
                work.charge(mass, len(row))
            for target, weight in row:
                share = mass * weight if state else weight
                flow[target] = flow[target] + share if target in flow else share
                waiting[target] -= 1
                if not waiting[target]:
                    ready.append(target)
    return flow


def _scaled(moves: Moves, waiting: list[int], work: Work) -> tuple[Row, list[int]]:
    """Sweep layer by layer with integers over one denominator, for as long as the layers' weights have a short one."""
    layer, denominator, reduced = {0: fmpz(1)}, fmpz(1), 0
    # States that are not ready, or have no moves, keep the denominator that they were last reached with.
    parked: dict[int, tuple[fmpz, fmpz]] = {}
    while layer:
        weights = {id(weight): weight for state in layer for _, weight in moves[state]}
        scaled = _common_denominator(list(weights.values()))
        if scaled is None:
            break
        factors = dict(zip(weights, scaled[0], strict=True))
        denominator *= scaled[1]
        reached: dict[int, fmpz] = {}
        edges = 0
        for state, mass in layer.items():
            last, row = None, moves[state]
            edges += len(row)
            for target, weight in row:
                if weight is not last:
                    last, share = weight, mass * factors[id(weight)]
                reached[target] = reached[target] + share if target in reached else share
                waiting[target] -= 1
        layer = {}
        for state, mass in reached.items():
            if state in parked:
                earlier, its_denominator = parked.pop(state)
                mass += earlier * (denominator // its_denominator)
            if waiting[state] or not moves[state]:
                parked[state] = mass, denominator
            else:
                layer[state] = mass
        bits = max(denominator.bit_length(), mass.bit_length())
        work.charge_integers(bits, max(factor.bit_length() for factor in (scaled[1], *scaled[0])), edges)
        if bits > 2 * reduced + 8 * SHORT:
            # Whatever is still to be added to must keep a denominator that divides the layer's.
            needed = (denominator // d for state, (_, d) in parked.items() if waiting[state])
            common = reduce(fmpz.gcd, (*needed, *layer.values()), denominator)
            layer, denominator = {state: mass // common for state, mass in layer.items()}, denominator // common
            reduced = bits - common.bit_length()
    flow: Row = {}
    for state, (mass, its_denominator) in (parked | {state: (n, denominator) for state, n in layer.items()}).items():
        work.charge_fractions(its_denominator.bit_length())
        flow[state] = fmpq(mass, its_denominator)
    return flow, list(layer)


def _common_denominator(weights: Sequence[Weight]) -> tuple[list[fmpz], fmpz] | None:
    """Numerators over a common denominator, if the weights are numbers and it is not far longer than their own."""
    numbers = [weight for weight in weights if isinstance(weight, fmpq)]
    if not numbers or len(numbers) < len(weights):
        return None
    common, longest = fmpz(1), 2 * max(number.q for number in numbers).bit_length() + SHORT
    for number in numbers:
        common = common.lcm(number.q)
        if common.bit_length() > longest:
            return None
    return [number.p * (common // number.q) for number in numbers], common
