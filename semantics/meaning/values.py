"""Between the values of a machine and the points of a web."""

from typing import Any

from flint import fmpq

from pcoh.errors import PcohError
from pcoh.model.points import Constructed, Point
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.machine import Cell
from pcoh.semantics.syntax.types import REAL, Datatypes, Product, Type, constructors, unfold
from pcoh.trampoline import Recursion, each, run


class Points:
    """Reads ground values as points. Values that share a cell share its point."""

    def __init__(self) -> None:
        self._seen: dict[Cell, Point] = {}

    def of(self, value: Any) -> Point:
        return run(self._cell(value)) if value.__class__ is Cell else self._base(value)

    def _base(self, value: Any) -> Point:
        if not isinstance(value, int | tuple | fmpq):
            raise PcohError(f"the result {value} depends on the parameters; give them values with --set")
        return value

    def _cell(self, cell: Cell) -> Recursion[Point]:
        if cell not in self._seen:
            tag, *fields = cell.parts
            points = []
            for field in fields:
                points.append((yield self._cell(field)) if field.__class__ is Cell else self._base(field))
            self._seen[cell] = tuple(points) if tag == c.PAIR else Constructed(tag, tuple(points))
        return self._seen[cell]


def parts(point: Any, type: Type, datatypes: Datatypes) -> tuple[str, list[tuple[Any, Type]]] | None:
    """The tag of a pair or a constructor, and each field with its type."""
    if isinstance(point, Constructed):
        return point.name, list(zip(point.arguments, constructors(type, datatypes)[point.name], strict=True))
    shape = unfold(type)
    return (c.PAIR, [(point[0], shape.left), (point[1], shape.right)]) if isinstance(shape, Product) else None


def literal(point: Any, type: Type, datatypes: Datatypes) -> Recursion[c.Value]:
    """The core value that is a ground point."""
    if compound := parts(point, type, datatypes):
        return c.Build(compound[0], (yield each(literal(*field, datatypes) for field in compound[1])))
    return c.Constant(fmpq(point) if type == REAL else point)
