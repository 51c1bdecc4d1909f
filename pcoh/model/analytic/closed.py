"""Closed forms of morphisms of Pcoh_!: a SymPy expression for each outcome, in named entries of the argument.

>>> [entry_name("x", point) for point in (True, (), 3, (1, False), AtLeast(2))]
['x_true', 'x_unit', 'x_3', 'x_1_false', 'x_ge2']
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pcoh.errors import PcohError
from pcoh.model.points import Point, show_point
from pcoh.model.spaces import Naturals, Space, unfold


@dataclass(frozen=True)
class AtLeast:
    """Stands for the sum of the entries of a vector of Nat from `start` up."""

    start: int


@dataclass(frozen=True)
class Closed:
    """`outcomes` has every point at which the morphism is not 0. Symbols outside `variables` are parameters."""

    outcomes: Mapping[Point, Any]
    variables: Mapping[str, Point | AtLeast]


def entry_name(argument: str, point: Point | AtLeast) -> str:
    if isinstance(point, AtLeast):
        return f"{argument}_ge{point.start}"
    text = show_point(point).replace("()", "unit").replace("[", " of ").replace("]", " end ").replace("->", " to ")
    return "_".join([argument, *re.findall(r"[\w']+", text)])


def named(argument: str, points: Iterable[Point | AtLeast]) -> dict[str, Point | AtLeast]:
    variables: dict[str, Point | AtLeast] = {}
    for point in points:
        if variables.setdefault(name := entry_name(argument, point), point) != point:
            raise PcohError(f"two entries would have the name {name}")
    return variables


def independent(points: Iterable[Any]) -> bool:
    """Whether no tail holds another, or a point."""
    starts = [(a.start if isinstance(a, AtLeast) else a, isinstance(a, AtLeast)) for a in set(points)]
    return all(sum(other >= start for other, _ in starts) == 1 for start, is_tail in starts if is_tail)


def variables_of(space: Space, argument: str, expressions: Iterable[Any]) -> dict[str, Point | AtLeast] | None:
    """The entries that the expressions name; None if some name is like that of an entry and is not one."""
    names = {s.name for e in expressions for s in e.free_symbols if s.name.startswith(f"{argument}_")}
    if space.web.is_small:
        known = named(argument, space.web)
    elif isinstance(unfold(space), Naturals):
        suffixes = filter(None, (re.fullmatch(r"(ge)?([0-9]+)", name[len(argument) + 1 :]) for name in names))
        known = named(argument, (AtLeast(int(n[2])) if n[1] else int(n[2]) for n in suffixes))
    else:
        known = {}
    return {name: known[name] for name in sorted(names)} if names <= known.keys() else None
