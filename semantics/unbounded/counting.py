"""Systems x = f(z, x) whose least solution is a generating function, and what can be read from them without finding it.

>>> half = fmpq(1, 2)
>>> geometric = Counting([[(fmpq(1), 0, (1,))], [(half, 0, ()), (half, 1, (1,))]])
>>> geometric.moment(2, 20), geometric.degree()
(3, inf)
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush

from flint import fmpq, fmpz

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.collector import no_collection
from pcoh.algebra.components import components
from pcoh.algebra.fixpoint.lumping import Row, leaders
from pcoh.algebra.fixpoint.structure import zeros_of
from pcoh.algebra.numbers import Number
from pcoh.algebra.rational import RationalFunction, Symbol, Weight, symbols_of
from pcoh.algebra.solve import least_solution
from pcoh.algebra.system import Monomial, System
lazy from pcoh.algebra.closed.germs import within

Z = Symbol("z", "indeterminate")
# Past these sizes a closed form is too long to read, and takes far longer to find than anything that it would tell.
_LARGEST_CYCLE = 40
_LARGEST_FORMULA = 2000
_LARGEST_RESULTANT = 3000
_HIGHEST_POWER = 100_000
_MOST_MONOMIALS = 300_000
_FEWEST_LUMPED = 200

# A positive weight, a power of z, and the unknowns that they multiply.
type Term = tuple[Weight, int, tuple[int, ...]]
type Product = tuple[int, tuple[int, ...]]


@dataclass
class Counting:
    """The first unknown is the one that is asked about, and is in no equation. No other is 0."""

    equations: list[list[Term]]
    stochastic: bool = False

    @cached_property
    def components(self) -> list[list[int]]:
        return list(components(range(len(self.equations)), lambda i: [j for *_, js in self.equations[i] for j in js]))

    @cached_property
    def degrees(self) -> dict[int, float]:
        """The degree in z of each unknown."""
        degrees: dict[int, float] = {}
        for component in self.components:
            highest: float = 0
            pumps = branches = False
            for i in component:
                for _, power, unknowns in self.equations[i]:
                    outer = [degrees[j] for j in unknowns if j in degrees]
                    degree = math.inf if math.inf in outer else power + sum(outer)
                    highest = max(highest, degree)
                    pumps |= len(outer) < len(unknowns) and degree > 0
                    branches |= len(outer) + 1 < len(unknowns)
            degrees.update(dict.fromkeys(component, math.inf if pumps or (branches and highest) else highest))
        return degrees

    def degree(self) -> float:
        return self.degrees[0]

    def lowered(self) -> tuple[int, Counting]:
        """The lowest power of z in the first unknown, and the system with each unknown divided by its lowest."""
        # Knuth's form of Dijkstra's algorithm: a term is ready when the last of its unknowns is.
        lowest: dict[int, int] = {}
        uses: list[list[tuple[int, Term]]] = [[] for _ in self.equations]
        for i, terms in enumerate(self.equations):
            for term in terms:
                for j in set(term[2]):
                    uses[j].append((i, term))
        ready = sorted((power, i) for i, terms in enumerate(self.equations) for _, power, js in terms if not js)
        while ready:
            power, j = heappop(ready)
            if j not in lowest:
                lowest[j] = power
                for i, (_, power, js) in uses[j]:
                    if i not in lowest and all(map(lowest.__contains__, js)):
                        heappush(ready, (power + sum(map(lowest.__getitem__, js)), i))
        equations = [
            [(weight, power + sum(lowest[j] for j in js) - lowest[i], js) for weight, power, js in terms]
            for i, terms in enumerate(self.equations)
        ]
        return lowest.get(0, 0), Counting(equations, self.stochastic)

    @property
    def size(self) -> int:
        return sum(map(len, self.equations))

    @no_collection()
    def totals(self, count: int, digits: int) -> list[Number]:
        """The first `count` unknowns at z = 1. If `stochastic`, they sum to at most 1."""
        system = System([[(weight, unknowns) for weight, _, unknowns in terms] for terms in self.equations])
        system.subprobabilities += [list(range(count))] * self.stochastic
        return least_solution(system, range(count), digits)

    @no_collection()
    def moment(self, order: int, digits: int) -> Number:
        """Σ nᵒʳᵈᵉʳ·xₙ, from the Taylor coefficients at z = 1, which are the sums of C(n, k)·xₙ."""
        system = self.taylor(1, order)
        stirling = [fmpq(fmpz.stirling_s2(order, k) * math.factorial(k)) for k in range(order + 1)]
        total = system.unknown(*((s, (k * len(self.equations),)) for k, s in enumerate(stirling) if s))
        return least_solution(system, [total], digits)[0]

    def taylor(self, centre: int, order: int) -> System:
        """With n unknowns, unknown k·n + i is the coefficient of (z − centre)ᵏ in unknown i. The centre is 0 or 1."""
        size, degrees = len(self.equations), self.degrees

        def shares(total: int, unknowns: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
            if not total:
                yield unknowns
            if not total or not unknowns:
                return
            if len(unknowns) == 1:
                yield from [(total * size + unknowns[0],)] * (total <= degrees[unknowns[0]])
                return
            first, rest = unknowns[0], unknowns[1:]
            spare = sum(min(total, degrees[j]) for j in rest)
            for k in range(int(max(0, total - spare)), int(min(total, degrees[first])) + 1):
                for others in shares(total - k, rest):
                    yield (k * size + first, *others)

        system, written = System(), 0
        for k in range(order + 1):
            for terms in self.equations:
                monomials: list[Monomial] = []
                for weight, power, unknowns in terms:
                    for taken in range(min(k, power) + 1) if centre else [power] * (power <= k):
                        scale = weight * math.comb(power, taken) if 0 < taken < power else weight
                        monomials += ((scale, share) for share in shares(k - taken, unknowns))
                system.equations.append(monomials)
                written += 1 + len(monomials)
                if written > _MOST_MONOMIALS + 16 * size and k > 2:
                    raise Exhausted(f"the equations of that coefficient have more than {_MOST_MONOMIALS:,} terms")
        system.subprobabilities += [[0]] * self.stochastic
        return system

    def closed_form(self, digits: int) -> Number | None:
        cycles = [len(component) for component in self.components if self.degrees[component[0]]]
        if max(cycles, default=0) > _LARGEST_CYCLE or sum(cycles) > _LARGEST_FORMULA:
            return None
        if any(s.name == Z.name for s in symbols_of(term[0] for terms in self.equations for term in terms)):
            return None
        if any(power > _HIGHEST_POWER for terms in self.equations for _, power, _ in terms):
            return None
        z = RationalFunction.of(Z)
        system = System([[(w * z**power, unknowns) for w, power, unknowns in terms] for terms in self.equations])
        try:
            with within(_LARGEST_RESULTANT):
                return least_solution(system, [0], digits)[0]
        except Exhausted:
            return None


def assemble(rows: Mapping[int, Row], products: Sequence[Product], wanted: Sequence[int]) -> Counting:
    """The equations that the `wanted` unknowns need, which come first; with one unknown for all that are symmetric."""
    large = sum(len(numbers) for row in rows.values() for _, numbers in row) >= _FEWEST_LUMPED
    leader = leaders(rows, products, set(wanted)) if large else {i: i for i in rows}
    product = products.__getitem__
    sums: dict[int, dict[Product, Weight]] = {}
    for i in dict.fromkeys(leader.values()):
        terms = sums[i] = {}
        for weight, numbers in rows[i]:
            named = [(power, tuple(sorted(map(leader.__getitem__, js)))) for power, js in map(product, numbers)]
            for term, times in Counter(named).items() if len(named) > 1 else [(named[0], 1)]:
                share = weight * times if times > 1 else weight
                terms[term] = terms[term] + share if term in terms else share
    zeros = zeros_of({i: list(terms) for i, terms in sums.items()})
    order, places = list(wanted), {i: place for place, i in enumerate(wanted)}
    equations: list[list[Term]] = []
    for i in order:
        equations.append([])
        for (power, js), weight in sums[i].items():
            if zeros.isdisjoint(js):
                order += [j for j in js if j not in places and places.setdefault(j, len(places))]
                equations[-1].append((weight, power, tuple(sorted(map(places.__getitem__, js)))))
    return Counting(equations)
