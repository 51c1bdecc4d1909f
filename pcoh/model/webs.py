"""Webs: countable sets of points, listed lazily by increasing size.

>>> from pcoh.model import Bool, Nat
>>> web = (Bool.bang >> Nat).web
>>> "[true, true] -> 7" in web, "[1] -> 7" in web, web.is_finite
(True, False, False)
>>> list(web.up_to(1))
[[] -> 0, [] -> 1, [true] -> 0, [false] -> 0]
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, count, product, takewhile

from flint import fmpq

from pcoh.errors import PcohError
from pcoh.model.points import Arrow, Constructed, Interval, Multiset, Point, as_point, compare, size
from pcoh.model.spaces import (
    Bang,
    Dual,
    Flat,
    Generated,
    Hom,
    Naturals,
    Reals,
    Recursive,
    Space,
    Sum,
    Tensor,
    With,
    cases_of,
    fields_of,
    unfold,
)
from pcoh.trampoline import Recursion, run

SMALL, LEVEL = 10_000, 500_000


class Web:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._levels: dict[tuple[Space, int], list[Point]] = {}

    def __repr__(self) -> str:
        return f"|{self._space}|"

    def __contains__(self, value: object) -> bool:
        pending = [(self._space, as_point(value))]
        while pending:
            space, point = pending.pop()
            match space := unfold(space), point:
                case Flat() | Generated(), _:
                    if point not in (listed := space.web._listed) or compare(listed[point], point):
                        return False
                case (Naturals(), int()) if type(point) is int and point >= 0:
                    pass
                case (Reals(), int() | fmpq() | Interval()) if type(point) is not bool:
                    pass
                case Dual(inner), _:
                    pending.append((inner, point))
                case Bang(inner), Multiset() as multiset:
                    pending += [(inner, a) for a in multiset.support]
                case (Tensor(left, right), (a, b)) | (Hom(left, right), Arrow(a, b)):
                    pending += [(left, a), (right, b)]
                case Sum() | With(), Constructed(name, arguments):
                    if (spaces := fields_of(space, name)) is None or len(spaces) != len(arguments):
                        return False
                    pending += zip(spaces, arguments, strict=True)
                case _:
                    return False
        return True

    @cached_property
    def _listed(self) -> dict[Point, Point]:
        assert isinstance(self._space, Flat | Generated)
        return {a: a for a in self._space.points}

    @cached_property
    def _by_size(self) -> dict[int, list[Point]]:
        levels: dict[int, list[Point]] = {}
        for a in self._listed:
            levels.setdefault(size(a), []).append(a)
        return levels

    @cached_property
    def _census(self) -> Counter[int] | None:
        return _census(self._space, frozenset())

    @property
    def count(self) -> int | None:
        """The number of points, or None if there are infinitely many."""
        return None if self._census is None else self._census.total()

    @property
    def is_finite(self) -> bool:
        return self._census is not None

    @cached_property
    def is_small(self) -> bool:
        """Whether it is reasonable to go through all of it, for want of anything better."""
        return self.count is not None and self.count <= SMALL

    def sizes(self, largest: int | None = None) -> Iterator[int]:
        """Increasing, and among them those of all points."""
        found = count() if self._census is None else sorted(self._census)
        return takewhile(lambda n: largest is None or n <= largest, found)

    def __iter__(self) -> Iterator[Point]:
        return chain.from_iterable(map(self.of_size, self.sizes()))

    def up_to(self, largest: int) -> Iterator[Point]:
        return chain.from_iterable(map(self.of_size, self.sizes(largest)))

    def of_size(self, n: int) -> tuple[Point, ...]:
        return tuple(run(self._level(self._space, n)))

    def _level(self, space: Space, n: int) -> Recursion[list[Point]]:
        if isinstance(space, Naturals):
            return [n] if n >= 0 else []
        if n < 0 or ((census := space.web._census) is not None and n not in census):
            return []
        if (space, n) in self._levels:
            return self._levels[space, n]
        found: list[Point] = []
        match head := unfold(space):
            case Flat() | Generated():
                return head.web._by_size.get(n, [])
            case Reals():
                raise PcohError("the points of a real type cannot be listed")
            case Naturals():
                found = [n]
            case Dual(inner):
                found = yield self._level(inner, n)
            case Tensor(left, right):
                found = yield self._tuples((left, right), n)
            case Hom(left, right):
                found = [Arrow(a, b) for a, b in (yield self._tuples((left, right), n))]
            case Bang(inner):
                found = yield self._multisets(inner, n)
            case _:
                for name, spaces in cases_of(head):
                    found += [Constructed(name, parts) for parts in (yield self._tuples(spaces, n - bool(spaces)))]
        self._levels[space, n] = found
        return found

    def _admit(self, points: int) -> None:
        if points > LEVEL:
            raise PcohError(f"the web of {self._space} has more than {LEVEL:,} points of one size, too many to list")

    def _tuples(self, spaces: Sequence[Space], n: int) -> Recursion[list[tuple[Point, ...]]]:
        if not spaces:
            return [()] if n == 0 else []
        if len(spaces) == 1:
            return [(a,) for a in (yield self._level(spaces[0], n))]
        found: list[tuple[Point, ...]] = []
        for first in spaces[0].web.sizes(n):
            if heads := (yield self._level(spaces[0], first)):
                tails = yield self._tuples(spaces[1:], n - first)
                self._admit(len(found) + len(heads) * len(tails))
                found += [(head, *tail) for head in heads for tail in tails]
        return found

    def _multisets(self, space: Space, n: int) -> Recursion[list[Point]]:
        elements: list[tuple[Point, int]] = []
        for cost in range(1, n + 1):
            elements += [(a, cost) for a in (yield self._level(space, cost - 1))]
        found: list[Point] = []
        pending: list[tuple[int, int, tuple[tuple[Point, int], ...]]] = [(0, n, ())]
        while pending:
            index, left, taken = pending.pop()
            if not left:
                self._admit(len(found))
                found.append(Multiset(counts=taken))
            elif index < len(elements) and elements[index][1] <= left:
                a, cost = elements[index]
                pending.append((index + 1, left, taken))
                pending += [(index + 1, left - k * cost, (*taken, (a, k))) for k in range(1, left // cost + 1)]
        return found


@lru_cache(maxsize=256)
def web_of(space: Space) -> Web:
    return Web(space)


def _inhabited(space: Space, inside: frozenset[Space]) -> bool:
    match space:
        case Recursive():
            # A smallest point never holds another of its own space.
            return space not in inside and _inhabited(unfold(space), inside | {space})
        case Flat(points) | Generated(points):
            return bool(points)
        case Dual(inner):
            return _inhabited(inner, inside)
        case Tensor(left, right) | Hom(left, right):
            return _inhabited(left, inside) and _inhabited(right, inside)
        case Sum() | With():
            cases = sorted((spaces for _, spaces in cases_of(space)), key=len)
            return any(all(_inhabited(part, inside) for part in spaces) for spaces in cases)
    return True


def _census(space: Space, inside: frozenset[Space]) -> Counter[int] | None:
    """How many points there are of each size, or None if the web is infinite."""
    if not _inhabited(space, frozenset()):
        return Counter()
    match space:
        case Recursive():
            return None if space in inside else _census(unfold(space), inside | {space})
        case Flat(points) | Generated(points):
            return Counter(map(size, points))
        case Dual(inner):
            return _census(inner, inside)
        case Bang(inner):
            return None if _inhabited(inner, frozenset()) else Counter([0])
        case Tensor(left, right) | Hom(left, right):
            cases: list[tuple[int, tuple[Space, ...]]] = [(0, (left, right))]
        case Sum() | With():
            cases = [(len(spaces[:1]), spaces) for _, spaces in cases_of(space)]
        case _:
            return None
    total: Counter[int] = Counter()
    for start, spaces in cases:
        if all(_inhabited(part, frozenset()) for part in spaces):
            tuples = Counter([start])
            for part in spaces:
                if (found := _census(part, inside)) is None:
                    return None
                shorter, tuples = tuples, Counter()
                for (i, m), (j, n) in product(shorter.items(), found.items()):
                    tuples[i + j] += m * n
            total += tuples
    return total
