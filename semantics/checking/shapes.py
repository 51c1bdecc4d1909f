"""Types while they are being inferred.

A shape may hold unknowns, and has a `Number` where its type has nat or real. A number is nat unless a real flows into
it, which gives the least solution. Levels say which unknowns and numbers belong to a definition, as in ML.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from pcoh.errors import PcohError, Span
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.type_printer import show_type
from pcoh.semantics.syntax.types import DEEPEST_TYPE, LARGEST_TYPE, Type


class Blame(NamedTuple):
    """The term on whose account two shapes must agree."""

    span: Span | None
    actual: Shape
    expected: Shape
    hint: str = ""


@dataclass(eq=False, slots=True, repr=False)
class Unknown:
    level: int
    computation: bool = False
    link: Shape | None = None
    # Flows to or from other unknowns, which wait until one end is known.
    waiting: list[tuple[Shape, Shape, Blame]] = field(default_factory=list)


@dataclass(eq=False, slots=True, repr=False)
class Number:
    """Real, or bound to stay natural, or as yet neither: then it is real as soon as one `below` it is."""

    level: int
    real: bool = False
    natural: bool = False
    above: list[Number] = field(default_factory=list)
    below: list[Number] = field(default_factory=list)


@dataclass(eq=False, slots=True, repr=False)
class Formed:
    former: Callable[..., Type]
    parts: tuple[Shape, ...]


@dataclass(frozen=True, slots=True)
class Fixed:
    """bool, unit, a declared type, or a recursive type, which only an annotation can bring in."""

    type: Type


type Shape = Unknown | Number | Formed | Fixed

NAT, REAL = Number(-1, natural=True), Number(-1, real=True)
BOOL, UNIT = Fixed(types.BOOL), Fixed(types.UNIT)


def formed(former: Callable[..., Type], *parts: Shape) -> Formed:
    return Formed(former, parts)


def shape_of(type: Type) -> Shape:
    if type in (types.NAT, types.REAL):
        return NAT if type == types.NAT else REAL
    if isinstance(type, (types.Base, types.Data, types.Recursive)):
        return Fixed(type)
    return Formed(type.__class__, tuple(map(shape_of, types.parts(type))))


def find(shape: Shape) -> Shape:
    if not isinstance(shape, Unknown) or (end := shape.link) is None:
        return shape
    if not isinstance(end, Unknown):
        return end
    while isinstance(end, Unknown) and end.link is not None:
        end = end.link
    while isinstance(shape, Unknown) and shape.link is not None:
        following, shape.link = shape.link, end
        shape = following
    return end


def too_large(span: Span | None) -> PcohError:
    return PcohError(f"this type is past the limit of {LARGEST_TYPE:,} parts, nested {DEEPEST_TYPE} deep", span)


def within_limits(type: Type, span: Span | None) -> Type:
    layer, size = [type], 0
    for _ in range(DEEPEST_TYPE):
        size += len(layer)
        layer = [part for type in layer for part in types.parts(type)]
        if not layer or size > LARGEST_TYPE:
            break
    if layer or size > LARGEST_TYPE:
        raise too_large(span)
    return type


def leaves(shape: Shape, span: Span | None) -> list[Shape]:
    """Refuses a shape that is past the limits, so that one that has been through here is safe to recurse on."""
    found: list[Shape] = []
    pending, size = [(shape, 1)], 0
    while pending:
        shape, depth = pending.pop()
        shape, size = find(shape), size + 1
        if size > LARGEST_TYPE or depth > DEEPEST_TYPE:
            raise too_large(span)
        if isinstance(shape, Formed):
            for part in reversed(shape.parts):
                pending.append((part, depth + 1))
        else:
            found.append(shape)
    return found


def replaced(shape: Shape, replace: Callable[[Shape], Shape]) -> Shape:
    shape = find(shape)
    if isinstance(shape, Formed):
        return Formed(shape.former, tuple([replaced(part, replace) for part in shape.parts]))
    return replace(shape)


def describe(span: Span | None, *shapes: Shape) -> list[str]:
    """The shapes as they stand, with letters for their unknowns."""
    found = dict.fromkeys(leaf for shape in shapes for leaf in leaves(shape, span) if isinstance(leaf, Unknown))
    letters = {leaf: "αβγδε"[index] if index < 5 else f"α{index}" for index, leaf in enumerate(found)}

    def written(shape: Shape) -> Type:
        match shape := find(shape):
            case Unknown():
                return types.TypeVariable(letters[shape])
            case Number():
                return types.REAL if shape.real else types.NAT
            case Formed():
                return shape.former(*map(written, shape.parts))
            case Fixed():
                return shape.type

    return [show_type(written(shape)) for shape in shapes]
