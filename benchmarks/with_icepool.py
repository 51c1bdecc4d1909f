"""The workloads for icepool: `@` for a sum, `map` for a step, `Reroll` to condition, and its absorbing chains."""

import icepool
from icepool import Die, Reroll, coin


def ruin(size):
    step = Die({1: 2, -1: 3})
    end = Die([size // 2]).map(lambda n: n + step if 0 < n < size else n, repeat="inf")
    return [end.probability(size)]


def grid(size):
    def step(x, y):
        inside = 0 < x < size and 0 < y < size
        return Die([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]) if inside else (x, y)

    end = Die([(size // 3, size // 2)]).map(step, star=True, repeat="inf")
    return [end.marginals[0].probability(0)]


def dice(size):
    # A die remembers its sums, so each run has a new one. It adds up one die at a time, recursively.
    die = Die(range(1, 7))
    for count in range(0, size, 200):
        count @ die
    return list((size @ die).probabilities())


def hmm(size):
    # Over one denominator, the two rows of a step need no scaling.
    hidden, seen = {True: coin(6, 10), False: coin(3, 10)}, {True: coin(9, 10), False: coin(2, 10)}
    joint = {state: following.map(lambda s: icepool.tupleize(s, seen[s])) for state, following in hidden.items()}
    state = Die([False])
    for t in range(size):
        state = state.map(joint).map(lambda s, o, t=t: s if o == (t % 3 == 0) else Reroll, star=True)
    return [state.probability(True)]


def herman(size):
    bit = Die([0, 1])

    def step(ring):
        tokens = [ring[i] == ring[i - 1] for i in range(size)]
        if sum(tokens) == 1:
            return ring
        return icepool.tupleize(*(bit if token else ring[i - 1] for i, token in enumerate(tokens)))

    return [icepool.mean_time_to_absorb(step, (0,) * size, star=False)]


def exact(number):
    return number
