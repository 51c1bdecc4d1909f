"""A core program as a function of its variables and arguments, and its application to vectors and to other programs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

from pcoh.algebra.rational import Weight
from pcoh.model.points import Arrow as ArrowPoint
from pcoh.model.points import Constructed, Interval, Multiset
from pcoh.model.spaces import Space, is_ground
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.derived import Derived, Prefix, sequence
from pcoh.semantics.meaning.values import literal
from pcoh.semantics.spaces import space_of
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.types import BOOL, NAT, UNIT, Arrow, F, Type, U, unfold
from pcoh.trampoline import run

# A program, or a vector with finitely many entries.
type Argument = c.Core | Mapping[Any, Weight]

_LONGEST_SEARCH = 10_000


def space(type: Type, program: c.Core) -> Space:
    return space_of(type, "cbpv", program.datatypes)


def whole_type(program: c.Core) -> Type:
    """The type of the program with its variables as leading arguments."""
    type = program.main.type
    for variable in reversed(program.variables):
        type = Arrow(variable.type, type)
    return type


def supplied(domain: Type) -> Type:
    """The type of the computation that an argument comes from: its thunk is passed, or else its value."""
    shape = unfold(domain)
    return shape.computation if isinstance(shape, U) else F(domain)


def returns_ground(type: Type, program: c.Core) -> bool:
    """Whether a computation returns a ground value with no real in it, so that its vectors are subprobabilities."""
    return isinstance(type, F) and is_ground(space(type, program))


def is_observable(program: c.Core) -> bool:
    """Whether a program is closed and returns a ground value, which may hold reals."""
    type = whole_type(program)
    return isinstance(type, F) and types.is_ground(type.value, program.datatypes)


def argument_names(program: c.Core) -> list[str]:
    """A different name for each variable and argument, after its binder if it has one."""
    names = [variable.name for variable in program.variables]
    wanted = len(c.signature(whole_type(program))[0])
    body, stack, known = program.main.body, list[c.Value](), dict[c.Variable, c.Value]()
    for _ in range(_LONGEST_SEARCH):
        match body:
            case c.Lambda(variable, body) if stack:
                known[variable] = stack.pop()
            case c.Lambda(variable, body):
                names.append(variable.name)
            case c.Apply(body, argument):
                stack.append(argument)
            case c.Force(c.Variable() as variable) if variable in known:
                body = c.Force(known[variable])
            case (
                c.Force(c.Thunk(body))
                | c.Use(c.Definition(_, _, body))
                | c.Fix(_, body)
                | c.Bind(_, _, body)
                | c.If(_, body, _)
            ) if len(names) < wanted:
                pass
            case _:
                break
    distinct: list[str] = []
    for name in (names + ["_"] * wanted)[:wanted]:
        spare = chain("xyw", (f"x{i}" for i in count(1)))
        usable = name not in distinct and name[0].isalpha()
        distinct.append(name if usable else next(x for x in spare if x not in distinct and x not in names))
    return distinct


def domains(program: c.Core) -> list[Type]:
    """The types of all that a program can be applied to, through the function values that it returns."""
    found, type = list[Type](), whole_type(program)
    while len(found) < _LONGEST_SEARCH and (arrow := _as_function(type)):
        found.append(arrow.domain)
        type = arrow.codomain
    return found


def _as_function(type: Type) -> Arrow | None:
    if isinstance(type, F) and isinstance(type.value, U):
        type = type.value.computation
    return type if isinstance(type, Arrow) else None


def apply(program: c.Core, arguments: Sequence[Argument]) -> c.Core:
    """The closed program that gives `program` all its variables, and then some of its arguments."""
    for argument in arguments:
        if isinstance(argument, c.Core):
            program = replace(
                program,
                datatypes=argument.datatypes | program.datatypes,
                definitions=(*program.definitions, *argument.definitions),
                effects=(*program.effects, *argument.effects),
            )
    vectors = _Vectors(program)
    prefix: Prefix = []
    values: list[c.Value] = []
    for argument, domain in zip(arguments, domains(program), strict=False):
        source = argument.main.type if isinstance(argument, c.Core) else supplied(domain)
        body = argument.main.body if isinstance(argument, c.Core) else vectors.vector(argument, source)
        values.append(vectors.store(body, domain, prefix) if source == F(domain) else c.Thunk(body, source))
    body, type = program.main.body, program.main.type
    calls: Prefix = []
    for value in values[len(program.variables) :]:
        arrow = _as_function(type)
        assert arrow is not None
        body, type = (
            c.Apply(body if arrow is type else c.Force(vectors.store(body, U(arrow), calls)), value),
            arrow.codomain,
        )
    body = sequence(calls, body)
    # The definitions see these binders, since they are around the whole of main.
    for variable, value in zip(program.variables, values, strict=False):
        body = c.Apply(c.Lambda(variable, body), value)
    definitions = (*program.definitions, *vectors.equalities.values())
    main = c.Definition("main", type, sequence(prefix, body))
    return c.Core((), program.datatypes, definitions, main, (*program.effects, *vectors.effects))


def is_runnable(point: Any) -> bool:
    """Whether `apply` has a program for the basis vector at a point: it is ground, or a function of ground ones."""
    while isinstance(point, ArrowPoint):
        if not all(map(_is_ground, point.argument if isinstance(point.argument, Multiset) else [point.argument])):
            return False
        point = point.result
    return _is_ground(point)


def _is_ground(point: Any) -> bool:
    pending = [point]
    while pending:
        point = pending.pop()
        if isinstance(point, ArrowPoint | Multiset | Interval):
            return False
        pending += point.arguments if isinstance(point, Constructed) else point if isinstance(point, tuple) else ()
    return True


class _Vectors(Derived):
    """Programs that denote given vectors. A basis vector of a function type multiplies entries of its arguments."""

    def __init__(self, program: c.Core) -> None:
        super().__init__(program.datatypes)
        self.program = program

    def vector(self, entries: Mapping[Any, Weight], type: Type) -> c.Computation:
        entries = {point: weight for point, weight in entries.items() if weight != 0}
        index = c.Variable("i", NAT)
        choice = self.effect("weigh", (c.Constant(tuple(entries.values())),), None)
        return c.Bind(index, choice, self.select(index, 0, [self.basis(point, type) for point in entries]))

    def select(self, index: c.Variable, first: int, options: list[c.Computation]) -> c.Computation:
        if len(options) < 2:
            return options[0] if options else c.Omega()
        half = len(options) // 2
        below = c.Operation("less", (index, c.Constant(first + half)), NAT)
        return c.If(below, self.select(index, first, options[:half]), self.select(index, first + half, options[half:]))

    def basis(self, point: Any, type: Type) -> c.Computation:
        if not isinstance(type, Arrow):
            return c.Return(self.ground(point, type))
        assert isinstance(point, ArrowPoint)
        variable, source = c.Variable("x", type.domain), supplied(type.domain)
        prefix: Prefix = []
        by_name = isinstance(point.argument, Multiset)
        for wanted in point.argument if isinstance(point.argument, Multiset) else [point.argument]:
            expected = self.ground(wanted, source)
            assert isinstance(source, F)
            drawn = self.store(c.Force(variable), source.value, prefix) if by_name else variable
            same = self.store(self.primitive("equal", (drawn, expected), source.value, None, prefix), BOOL, prefix)
            self.store(self.primitive("assume", (same,), BOOL, None, prefix), UNIT, prefix)
        return c.Lambda(variable, sequence(prefix, self.basis(point.result, type.codomain)))

    def ground(self, point: Any, type: Type) -> c.Value:
        assert isinstance(type, F)
        return run(literal(point, type.value, self.datatypes))
