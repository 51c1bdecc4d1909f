"""Graphs of several shapes, and the plain solver that the fast ones are tested against."""

from flint import fmpq, fmpq_mat

from pcoh.algebra.linear import Diverges

EVEN = (fmpq(1, 4),) * 4


def explore(start, moves):
    """The arguments of `absorb`, with the states numbered breadth first. Finals are the strings, in sorted order."""
    numbers, states, sources, targets, weights = {start: 0}, [start], [], [], []
    for source, state in enumerate(states):
        for target, weight in () if isinstance(state, str) else moves(state):
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
            sources.append(source)
            targets.append(numbers[target])
            weights.append(weight)
    return len(states), sources, targets, weights, [numbers[s] for s in sorted(s for s in states if isinstance(s, str))]


def ruin(size, win):
    lose = 1 - win
    return explore(size // 2, lambda n: [(n + 1 if n + 1 < size else "rich", win), (n - 1 or "poor", lose)])


def grid(size, steps=EVEN, left="left"):
    def place(x, y):
        return left if x == 0 else "other" if x == size or y in (0, size) else (x, y)

    def moves(state):
        x, y = state
        return zip((place(x + 1, y), place(x - 1, y), place(x, y + 1), place(x, y - 1)), steps, strict=True)

    return explore((size // 3, size // 2), moves)


def layers(depth, matrices):
    """Layer t leads to the next by the matrix t, cyclically."""

    def moves(state):
        t, i = state
        row = matrices[t % len(matrices)][i]
        return [((t + 1, j) if t + 1 < depth else str(j), weight) for j, weight in enumerate(row) if weight]

    return explore((0, 0), moves)


def plain_inverse(matrix):
    """1 + A + A² + … is finite exactly when I − A has a non-negative inverse."""
    n = len(matrix)
    try:
        inverse = fmpq_mat(n, n, [int(i == j) - row.get(j, 0) for i, row in enumerate(matrix) for j in range(n)]).inv()
    except ZeroDivisionError:
        raise Diverges from None
    if any(entry < 0 for entry in inverse.entries()):
        raise Diverges
    return inverse


def plain_absorb(size, sources, targets, weights, finals):
    edges, alive = list(zip(sources, targets, weights, strict=True)), set(finals)
    while more := {source for source, target, _ in edges if target in alive} - alive:
        alive |= more
    matrix = [{} for _ in range(size)]
    for source, target, weight in edges:
        if target in alive:
            matrix[source][target] = matrix[source].get(target, 0) + weight
    inverse = plain_inverse(matrix)
    return [inverse[0, final] for final in finals]


def outcome(solver, *arguments):
    try:
        return solver(*arguments)
    except Diverges:
        return "diverges"
