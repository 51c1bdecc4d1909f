"""Probabilistic coherence spaces, as the formulas of linear logic that name them.

A space X has a countable web |X| and a set P(X) = P(X)^⊥⊥ of non-negative vectors on it.

| space | code | point | vectors |
| --- | --- | --- | --- |
| 1, Bool, Nat | `One`, `Bool`, `Nat`, `Flat(points)` | `()`, `true`, `3` | subprobabilities |
| 0, ⊤ | `Zero`, `Top` | none | the empty vector |
| X^⊥ | `X.dual` | those of X | the polar of P(X) |
| X ⊕ Y, X & Y | `X + Y`, `X & Y` | `inl(a)`, `inr(b)` | convex combinations, pairs |
| X ⊗ Y, X ⅋ Y | `X @ Y`, `X.par(Y)` | `(a, b)` | {x ⊗ y}^⊥⊥, (X^⊥ ⊗ Y^⊥)^⊥ |
| X ⊸ Y | `X >> Y` | `a -> b` | matrices that send P(X) into P(Y) |
| !X, ?X | `X.bang`, `X.why_not` | `[a, a, b]` | {x^!}^⊥⊥, (!X^⊥)^⊥ |

>>> (Bool @ Nat).bang >> One
!(Bool ⊗ Nat) ⊸ 1
>>> Bool.dual.dual == Bool, (Bool + Nat).dual == Bool.dual & Nat.dual
(True, True)
>>> lists = recursive("α", lambda α: One + Bool @ α)
>>> lists, same(lists, One + Bool @ lists)
(Fix α. 1 ⊕ (Bool ⊗ α), True)
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any

from flint import fmpq

from pcoh.errors import PcohError
from pcoh.markup import html_formula, html_output
from pcoh.model.points import Multiset, Point, as_point, show_point
lazy from pcoh.model.display import space_latex, space_text
lazy from pcoh.model.webs import Web, web_of


class Space:
    @property
    def web(self) -> Web:
        return web_of(self)

    @property
    def dual(self) -> Space:
        match self:
            case Dual(space):
                return space
            case Flat(points) if len(points) < 2:
                return self if points else Zero if self is Top else Top
            case With(left, right):
                return left.dual + right.dual
            case Sum((("inl", (left,)), ("inr", (right,)))):
                return left.dual & right.dual
        return Dual(self)

    @property
    def bang(self) -> Space:
        return Bang(self)

    @property
    def why_not(self) -> Space:
        return self.dual.bang.dual

    def par(self, other: Space) -> Space:
        return (self.dual @ other.dual).dual

    def __matmul__(self, other: Space) -> Space:
        return Tensor(self, other) if isinstance(other, Space) else NotImplemented

    def __add__(self, other: Space) -> Space:
        return Sum((("inl", (self,)), ("inr", (other,)))) if isinstance(other, Space) else NotImplemented

    def __and__(self, other: Space) -> Space:
        return With(self, other) if isinstance(other, Space) else NotImplemented

    def __rshift__(self, other: Space) -> Space:
        return Hom(self, other) if isinstance(other, Space) else NotImplemented

    def __repr__(self) -> str:
        return space_text(self)

    def _repr_html_(self) -> str:
        return html_output(html_formula(repr(self)))

    def _repr_latex_(self) -> str:
        return f"${space_latex(self)}$"


@dataclass(frozen=True, repr=False, init=False)
class Flat(Space):
    """The subprobabilities on finitely many points."""

    points: Multiset
    name: str | None = field(compare=False)

    def __init__(self, points: Iterable[object], name: str | None = None) -> None:
        object.__setattr__(self, "points", distinct(points))
        object.__setattr__(self, "name", name)


def distinct(points: Iterable[object]) -> Multiset:
    """A finite web. Its points must be able to key one dictionary."""
    if not isinstance(points, Iterable):
        raise PcohError(f"a finite web is a list of points, such as range(3), and not {points!r}")
    web = Multiset(map(as_point, points))
    if len(set(web)) < len(web):
        raise PcohError(f"the points of a web must differ, and to Python true is 1 and false is 0: {web}")
    return web


@dataclass(frozen=True, repr=False)
class Naturals(Space):
    """The subprobabilities on ℕ."""


@dataclass(frozen=True, repr=False)
class Reals(Space):
    """Stands for the measures on ℝ, which are a cone and not a coherence space. Its points cannot be listed."""


@dataclass(frozen=True, repr=False)
class Generated(Space):
    """The biorthogonal closure of some vectors on a finite web. Build it with `generated`."""

    points: Multiset
    generators: tuple[tuple[fmpq, ...], ...]


@dataclass(frozen=True, repr=False)
class Dual(Space):
    space: Space


@dataclass(frozen=True, repr=False)
class Bang(Space):
    space: Space


@dataclass(frozen=True, repr=False)
class Tensor(Space):
    left: Space
    right: Space


@dataclass(frozen=True, repr=False)
class With(Space):
    left: Space
    right: Space


@dataclass(frozen=True, repr=False)
class Hom(Space):
    domain: Space
    codomain: Space


@dataclass(frozen=True, repr=False)
class Sum(Space):
    """The ⊕, over named constructors, of the ⊗ of their fields."""

    cases: tuple[tuple[str, tuple[Space, ...]], ...]


@dataclass(frozen=True, repr=False)
class Variable(Space):
    name: str


@dataclass(frozen=True, repr=False)
class Recursive(Space):
    """The component `name` of the least solution of `equations`. A declared one is shown by its name alone."""

    name: str
    equations: tuple[tuple[str, Space], ...]
    declared: bool = False


One, Bool = Flat([()], "1"), Flat([True, False], "Bool")
Zero, Top = Flat([], "0"), Flat([], "⊤")
Nat, Real = Naturals(), Reals()


def recursive(name: str, body: Callable[[Space], Space]) -> Space:
    """Fix α. A, the least space that is its own unfolding."""
    return Recursive(name, ((name, body(Variable(name))),))


def unfold(space: Space) -> Space:
    """The same space, with no `Fix` at its head."""
    return _unfold(space) if isinstance(space, Recursive) else space


@lru_cache(maxsize=1024)
def _unfold(space: Space) -> Space:
    seen = set()
    while isinstance(space, Recursive):
        if space in seen:
            return Zero
        seen.add(space)
        solutions = {name: replace(space, name=name) for name, _ in space.equations}
        space = _substitute(dict(space.equations)[space.name], solutions)
    return space


def _substitute(part: Any, solutions: dict[str, Recursive]) -> Any:
    match part:
        case Variable(name):
            return solutions.get(name, part)
        case Recursive(_, equations):
            free = {name: space for name, space in solutions.items() if name not in dict(equations)}
            return replace(part, equations=_substitute(equations, free))
        case Dual() | Bang() | Tensor() | With() | Hom() | Sum():
            return type(part)(*_substitute(_parts(part), solutions))
        case tuple():
            return tuple(_substitute(item, solutions) for item in part)
    return part


def _parts(space: Any) -> tuple[Any, ...]:
    return tuple(getattr(space, part.name) for part in fields(space))


def same(left: Space, right: Space) -> bool:
    """Whether two formulas are equal once every `Fix` is unfolded."""
    assumed: set[tuple[Space, Space]] = set()
    pending: list[tuple[Any, Any]] = [(left, right)]
    while pending:
        a, b = pending.pop()
        if a == b or (a, b) in assumed:
            continue
        if isinstance(a, Recursive) or isinstance(b, Recursive):
            assumed.add((a, b))
            pending.append((unfold(a), unfold(b)))
        elif type(a) is type(b) and isinstance(a, Dual | Bang | Tensor | With | Hom | Sum):
            pending.append((_parts(a), _parts(b)))
        elif isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
            pending.extend(zip(a, b, strict=True))
        else:
            return False
    return True


def require_same(left: Space, right: Space, action: str) -> None:
    if not same(left, right):
        raise PcohError(f"cannot {action}: {left} is not {right}")


def fields_of(space: Space, constructor: str) -> tuple[Space, ...] | None:
    """The spaces of the fields of a constructor of a ⊕ or a &; None if it has no such constructor."""
    return dict(cases_of(space)).get(constructor)


def cases_of(space: Space) -> tuple[tuple[str, tuple[Space, ...]], ...]:
    match space:
        case Sum(cases):
            return cases
        case With(left, right):
            return ("inl", (left,)), ("inr", (right,))
    return ()


def leaves(space: Space) -> set[Space]:
    """The spaces from which this one is built by ⊗, ⊕ and Fix alone."""
    found: set[Space] = set()
    seen, pending = set(), [space]
    while pending:
        if (space := unfold(pending.pop())) not in seen:
            seen.add(space)
            match space:
                case Tensor(left, right):
                    pending += [left, right]
                case Sum(cases):
                    pending += [part for _, parts in cases for part in parts]
                case _:
                    found.add(space)
    return found


def is_ground(space: Space) -> bool:
    """Whether the formula shows that P(X) is the set of subprobabilities on the web."""
    return all(isinstance(leaf, Flat | Naturals) for leaf in leaves(space))


def point_of(space: Space, value: object) -> Point:
    """The point of the web of `space` that a user means by `value`."""
    if (point := as_point(value)) not in space.web:
        raise PcohError(f"{show_point(point)} is not a point of {space}")
    return point
