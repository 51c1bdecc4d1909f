"""The points of webs, which are Python values.

A point is a natural number, a bool, `()`, a pair, a `Constructed` value, a `Multiset`, an `Arrow`, or for the reals an
fmpq or an `Interval`. Points may be of any depth: nothing here uses Python's stack.

>>> point = parse_point("[1, 0, 0] -> Cons(true, Nil)")
>>> point.argument.count(0), point.result.name
(2, 'Cons')
>>> show_point(point)
'[0, 0, 1] -> Cons(true, Nil)'

Python takes `True` for 1, and compound points do not.

>>> Multiset([True]) == Multiset([1])
False
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cmp_to_key
from itertools import product
from math import factorial, prod
from numbers import Integral, Rational
from typing import Any, NoReturn

from flint import fmpq, fmpz

from pcoh.errors import PcohError
lazy from pcoh.model.notation import read_point

_set = object.__setattr__


class _Compound:
    """An immutable point made of others. Its hash is computed once, from those of its parts."""

    __slots__ = ("_hash",)
    _hash: int

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a point cannot be changed")

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Compound) and self._hash == other._hash and not compare(self, other)

    def __repr__(self) -> str:
        return show_point(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, ([(rank, label, len(parts)) for rank, label, parts in _nodes(self)],)


class Constructed(_Compound):
    """A constructor with its fields: a point of a data type, or with `inl` and `inr` of a disjoint union."""

    __slots__ = __match_args__ = ("name", "arguments")
    name: str
    arguments: tuple[Point, ...]

    def __init__(self, name: str, arguments: Iterable[Point] = ()) -> None:
        _set(self, "name", name)
        _set(self, "arguments", tuple(arguments))
        _set(self, "_hash", hash((name, self.arguments)))


class Arrow(_Compound):
    """A point of X ⊸ Y. In a function called by name, the argument is a multiset."""

    __slots__ = __match_args__ = ("argument", "result")
    argument: Point
    result: Point

    def __init__(self, argument: Point, result: Point) -> None:
        _set(self, "argument", argument)
        _set(self, "result", result)
        _set(self, "_hash", hash((argument, result, 0)))


class Multiset(_Compound):
    """A finite multiset: a point of !X. `counts` holds its distinct elements in order, each with its multiplicity.

    >>> m = Multiset([1, 0, 0])
    >>> len(m), m.counts, m + m, m - Multiset([0]), m.orderings()
    (3, ((0, 2), (1, 1)), [0, 0, 0, 0, 1, 1], [0, 1], 3)
    """

    __slots__ = ("counts",)
    counts: tuple[tuple[Point, int], ...]

    def __init__(self, elements: Iterable[Point] = (), *, counts: Iterable[tuple[Point, int]] = ()) -> None:
        merged: list[tuple[Point, int]] = []
        for a, n in sorted([*((a, 1) for a in elements), *counts], key=lambda pair: order(pair[0])):
            if merged and not compare(merged[-1][0], a):
                n += merged.pop()[1]
            merged.append((a, n))
        if any(n < 0 for _, n in merged):
            raise PcohError("a multiplicity cannot be negative")
        _set(self, "counts", tuple(pair for pair in merged if pair[1]))
        _set(self, "_hash", hash(self.counts))

    def __iter__(self) -> Iterator[Point]:
        return (a for a, n in self.counts for _ in range(n))

    def __len__(self) -> int:
        return sum(n for _, n in self.counts)

    def __contains__(self, point: object) -> bool:
        return self.count(as_point(point)) > 0

    def __add__(self, other: Multiset) -> Multiset:
        return Multiset(counts=self.counts + other.counts)

    def __sub__(self, other: Multiset) -> Multiset:
        return Multiset(counts=self.counts + tuple((a, -n) for a, n in other.counts))

    def __le__(self, other: Multiset) -> bool:
        return all(n <= other.count(a) for a, n in self.counts)

    @property
    def support(self) -> tuple[Point, ...]:
        return tuple(a for a, _ in self.counts)

    def count(self, point: Point) -> int:
        return next((n for a, n in self.counts if not compare(a, point)), 0)

    def orderings(self) -> int:
        """The multinomial coefficient: how many lists have these elements."""
        return factorial(len(self)) // prod(factorial(n) for _, n in self.counts)

    def parts(self) -> Iterator[Multiset]:
        """Every multiset included in this one, from the empty one to itself."""
        for taken in product(*(range(n + 1) for _, n in self.counts)):
            yield Multiset(counts=zip(self.support, taken, strict=True))


@dataclass(frozen=True, slots=True)
class Interval:
    """A closed interval of the reals. An end that is None is infinite."""

    lower: fmpq | None
    upper: fmpq | None

    def __contains__(self, value: Any) -> bool:
        return (self.lower is None or self.lower <= value) and (self.upper is None or value <= self.upper)

    def __repr__(self) -> str:
        return f"{'-oo' if self.lower is None else self.lower}..{'oo' if self.upper is None else self.upper}"


type Point = int | fmpq | tuple[Any, ...] | Constructed | Multiset | Arrow | Interval

_BOOL, _NUMBER, _INTERVAL, _TUPLE, _CONSTRUCTED, _MULTISET, _ARROW = range(7)
type _Node = tuple[int, Any, Sequence[Any]]


def _open(point: Any) -> _Node:
    """The kind of a point, a label that orders the points of that kind, and its parts."""
    kind = point.__class__
    if kind is int or kind is fmpq:
        return _NUMBER, point, ()
    if kind is bool:
        return _BOOL, not point, ()
    if kind is Constructed:
        return _CONSTRUCTED, (len(point.arguments), point.name), point.arguments
    if kind is tuple:
        return _TUPLE, len(point), point
    if kind is Multiset:
        return _MULTISET, (len(point), tuple(-n for _, n in point.counts)), point.support
    if kind is Arrow:
        return _ARROW, 0, (point.argument, point.result)
    if kind is Interval:
        return _INTERVAL, (point.lower is not None, point.lower or 0, point.upper is None, point.upper or 0), ()
    raise PcohError(f"{point!r} is not a web point")


def _nodes(point: object) -> Iterator[_Node]:
    pending = [point]
    while pending:
        node = _open(pending.pop())
        yield node
        pending.extend(reversed(node[2]))


def _rebuild(nodes: list[tuple[int, Any, int]]) -> Point:
    built: list[Point] = []
    for rank, label, arity in reversed(nodes):
        parts = [built.pop() for _ in range(arity)]
        if rank == _CONSTRUCTED:
            built.append(Constructed(label[1], parts))
        elif rank == _MULTISET:
            built.append(Multiset(counts=zip(parts, (-n for n in label[1]), strict=True)))
        elif rank == _ARROW:
            built.append(Arrow(*parts))
        elif rank == _TUPLE:
            built.append(tuple(parts))
        elif rank == _INTERVAL:
            built.append(Interval(fmpq(label[1]) if label[0] else None, None if label[2] else fmpq(label[3])))
        else:
            built.append(not label if rank == _BOOL else label)
    return built[0]


def compare(a: object, b: object) -> int:
    """-1, 0 or 1, in a total order on points. Numbers increase, `true` is before `false`, and neither is a number."""
    pending = [(a, b)]
    while pending:
        a, b = pending.pop()
        if a is not b:
            left, right = _open(a), _open(b)
            if left[:2] != right[:2]:
                return -1 if left[:2] < right[:2] else 1
            pending.extend(zip(reversed(left[2]), reversed(right[2]), strict=True))
    return 0


# The key that sorts points.
order = cmp_to_key(compare)


def size(point: Point) -> int:
    """The naturals in a point, plus one for each element of a multiset and each constructor that has fields.

    A web has finitely many points of each size.

    >>> size(parse_point("[true, true] -> 3")), size(parse_point("Cons(false, Nil)"))
    (5, 1)
    """
    total, pending = 0, [(point, 1)]
    while pending:
        point, copies = pending.pop()
        if isinstance(point, Multiset):
            total += copies * len(point)
            pending.extend((a, copies * n) for a, n in point.counts)
            continue
        rank, label, parts = _open(point)
        if rank == _NUMBER:
            total += copies * (abs(int(label.numerator)) + int(label.denominator) - 1)
        elif rank == _CONSTRUCTED and parts:
            total += copies
        pending.extend((part, copies) for part in parts)
    return total


def show_point(point: object) -> str:
    """The text that `parse_point` reads back."""
    pieces: list[str] = []
    pending: list[Any] = [point]
    while pending:
        match item := pending.pop():
            case str():
                pieces.append(item)
            case bool():
                pieces.append("true" if item else "false")
            case int():
                pieces.append(str(fmpz(item)))
            case Constructed(name, ()):
                pieces.append(name)
            case Constructed(name, arguments):
                pending += _listed(f"{name}(", arguments, ")")
            case tuple():
                pending += _listed("(", item, ")")
            case Multiset():
                pending += _listed("[", list(item), "]")
            case Arrow(Arrow() as argument, result):
                pending += [result, ") -> ", argument, "("]
            case Arrow(argument, result):
                pending += [result, " -> ", argument]
            case _:
                pieces.append(str(item))
    return "".join(pieces)


def _listed(opening: str, parts: Sequence[Point], closing: str) -> list[object]:
    """Backwards, for a stack."""
    return [closing, *[piece for part in reversed(parts) for piece in (", ", part)][1:], opening]


def parse_point(text: str) -> Point:
    """The point that `text` writes. A whole number is an int, even where it stands for a real."""
    return read_point(text)


def as_point(value: object) -> Point:
    """The point that a user means: text is parsed, a list is a multiset, and any exact number will do."""
    match value:
        case int() | fmpq() | Constructed() | Multiset() | Arrow() | Interval():
            return value
        case str():
            return parse_point(value)
        case list():
            return Multiset(map(as_point, value))
        case ():
            return ()
        case (first, second):
            return as_point(first), as_point(second)
        case (first, *rest) if rest:
            return as_point(first), as_point(tuple(rest))
        case Integral() | fmpz():
            return int(value)
        case Rational():
            atom = fmpq(int(value.numerator), int(value.denominator))
            return int(atom) if atom.denominator == 1 and atom >= 0 else atom
    raise PcohError(f"{value!r} is not a web point")
