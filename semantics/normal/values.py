"""The values of a machine that runs on unknowns: generic values of a type, draws, and substitution in them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from pcoh.algebra.chains.states import State
from pcoh.algebra.rational import RationalFunction, Symbol, Weight
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.machine import Cell
from pcoh.semantics.normal.atoms import Kind
from pcoh.semantics.normal.cases import Facts, Symbolic
from pcoh.semantics.syntax.types import BOOL, UNIT, Base, Datatypes, Product, Type, U, constructors, parts, unfold
from pcoh.trampoline import Recursion, each, run

# What a generic value costs, in states.
_SHAPE = 10


@dataclass(frozen=True, eq=False)
class Draw:
    """Σ weight·value, over all values of the variables: infinitely many results, returned as one."""

    variables: tuple[Symbol, ...]
    weight: Weight
    value: Any


@dataclass(frozen=True)
class Shape:
    """A generic value, and the form that names it."""

    value: Any
    form: Weight
    variables: tuple[Symbol, ...] = ()


def alternatives(type: Type, datatypes: Datatypes) -> dict[str, tuple[Type, ...]]:
    """The constructors of a type, among which is the pair."""
    shape = unfold(type)
    return {c.PAIR: (shape.left, shape.right)} if isinstance(shape, Product) else constructors(type, datatypes)


def inner_types(type: Type, datatypes: Datatypes) -> set[Type]:
    """The types that a type is made of, at any depth. It is among them if it is recursive."""
    found, pending = set[Type](), [type]
    while pending:
        shape = unfold(pending.pop())
        for part in {*parts(shape), *(field for fields in constructors(shape, datatypes).values() for field in fields)}:
            if part not in found:
                found.add(part)
                pending.append(part)
    return found


class Values:
    def __init__(
        self, facts: Facts, datatypes: Datatypes, depth: int, build: Callable[[State], Cell], unknown: object
    ) -> None:
        """Recursive types are taken apart `depth` times. `unknown` is the head of the thunk of an unknown."""
        self.facts, self.algebra, self.datatypes = facts, facts.algebra, datatypes
        self.depth, self.build, self.unknown = depth, build, unknown
        self._free: dict[Cell | Draw, frozenset[Symbol]] = {}
        self._recursive: dict[Type, bool] = {}

    def is_recursive(self, type: Type) -> bool:
        if type not in self._recursive:
            self._recursive[type] = type in inner_types(type, self.datatypes)
        return self._recursive[type]

    def shapes(self, types: Sequence[Type], place: tuple[Any, ...] | None = None) -> Iterator[tuple[Shape, ...]]:
        """Every way to give each type a generic value. With a `place`, thunks are unknowns that are named after it."""
        return run(self._tuples(types, self.depth, place))

    def _tuples(
        self, types: Sequence[Type], depth: int, place: tuple[Any, ...] | None
    ) -> Recursion[Iterator[tuple[Shape, ...]]]:
        choices = yield each(self._shapes(type, depth, place and (*place, i)) for i, type in enumerate(types))
        return (self.algebra.charge(_SHAPE) or chosen for chosen in product(*choices))  # type: ignore[func-returns-value]

    def _shapes(self, type: Type, depth: int, place: tuple[Any, ...] | None) -> Recursion[list[Shape]]:
        algebra, shape = self.algebra, unfold(type)
        if shape in (BOOL, UNIT):
            return [Shape(value, self.literal(value)) for value in ((True, False) if shape == BOOL else ((),))]
        if isinstance(shape, U) and place:
            form = algebra.atom(Kind.UNKNOWN, (shape, place))
            return [Shape(self.build((self.unknown, form)), form)]
        if isinstance(shape, U | Base) or (self.is_recursive(type) and not depth):
            form = RationalFunction.of(algebra.variable(shape if isinstance(shape, U) else type))
            value = self.build((self.unknown, form)) if isinstance(shape, U) else Symbolic(form, type)
            return [Shape(value, form, form.symbols)]
        found = []
        for tag, types in alternatives(type, self.datatypes).items():
            for fields in (yield self._tuples(types, depth - self.is_recursive(type), place and (*place, tag))):
                value = self.build((tag, *(field.value for field in fields)))
                form = algebra.atom(Kind.DATA, tag, [field.form for field in fields])
                found.append(Shape(value, form, tuple(x for field in fields for x in field.variables)))
        return found

    def literal(self, value: bool | tuple[()]) -> Weight:
        return self.algebra.atom(Kind.DATA, value)

    def free(self, value: Any) -> frozenset[Symbol]:
        """The variables of a value, or of a state."""
        return run(self._free_in(value))

    def _free_in(self, value: Any) -> Recursion[frozenset[Symbol]]:
        if isinstance(value, Symbolic | RationalFunction):
            return self.algebra.free(value.form if isinstance(value, Symbolic) else value)
        if isinstance(value, tuple):
            return frozenset[Symbol]().union(*(yield each(map(self._free_in, value))))
        if not isinstance(value, Cell | Draw):
            return frozenset()
        if value not in self._free:
            inside = yield self._free_in(value.parts if isinstance(value, Cell) else (value.weight, value.value))
            self._free[value] = inside if isinstance(value, Cell) else inside.difference(value.variables)
        return self._free[value]

    def substitute(self, value: Any, images: Mapping[Symbol, Weight]) -> Any:
        return run(self._substitute(value, images, {}))

    def _substitute(self, value: Any, images: Mapping[Symbol, Weight], done: dict[Cell, Cell]) -> Recursion[Any]:
        if self.free(value).isdisjoint(images):
            return value
        match value:
            case Symbolic(form, type):
                return self.facts.value(self.algebra.substitute(form, images), type)
            case Draw(variables, weight, inner):
                outer = {variable: image for variable, image in images.items() if variable not in variables}
                return Draw(
                    variables, self.algebra.substitute(weight, outer), (yield self._substitute(inner, outer, {}))
                )
            case Cell():
                if value not in done:
                    done[value] = self.build((yield each(self._substitute(part, images, done) for part in value.parts)))
                return done[value]
        return self.algebra.substitute(value, images)
