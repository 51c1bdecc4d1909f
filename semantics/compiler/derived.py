"""The constructs of the languages that the core defines from simpler ones."""

from collections.abc import Sequence

from flint import fmpq

from pcoh.errors import Span
from pcoh.semantics.compiler import core as c
from pcoh.semantics.primitives import DIVISIONS, OPERATORS
from pcoh.semantics.syntax.types import BOOL, NAT, UNIT, Arrow, Base, Datatypes, F, Product, Type, constructors, unfold
from pcoh.trampoline import Recursion, run

# Computations that run first, in order, each with the variable that keeps its result.
type Prefix = list[tuple[c.Variable, c.Computation]]


def sequence(prefix: Prefix, last: c.Computation) -> c.Computation:
    for variable, first in reversed(prefix):
        last = c.Bind(variable, first, last)
    return last


def operation(name: str, arguments: tuple[c.Value, ...], type: Type, span: Span | None = None) -> c.Value:
    return c.fold(name, arguments) or c.Operation(name, arguments, type, span)


def _returning(value: object) -> c.Computation:
    return c.Return(c.Constant(value))


class Derived:
    def __init__(self, datatypes: Datatypes) -> None:
        self.datatypes = datatypes
        self.effects: list[c.Effect] = []
        self.equalities: dict[Type, c.Definition] = {}

    def store(self, computation: c.Computation, type: Type, prefix: Prefix) -> c.Value:
        """The value that `computation` returns when it is run after `prefix`."""
        if isinstance(computation, c.Return):
            return computation.value
        variable = c.Variable("v", type)
        prefix.append((variable, computation))
        return variable

    def share(self, value: c.Value, type: Type, prefix: Prefix) -> c.Value:
        """The same value, in a form that can be written twice."""
        if isinstance(value, (c.Variable, c.Constant)):
            return value
        variable = c.Variable("v", type)
        prefix.append((variable, c.Return(value)))
        return variable

    def effect(self, name: str, arguments: tuple[c.Value, ...], span: Span | None) -> c.Effect:
        self.effects.append(c.Effect(name, arguments, span))
        return self.effects[-1]

    def choice(self, left: c.Computation, right: c.Computation) -> c.Computation:
        return self._toss(c.Constant(fmpq(1, 2)), None, left, right)

    def _toss(self, bias: c.Value, span: Span | None, heads: c.Computation, tails: c.Computation) -> c.Computation:
        side = c.Variable("b", BOOL)
        return c.Bind(side, self.effect("flip", (bias,), span), c.If(side, heads, tails))

    def ifz(
        self, number: c.Value, zero: c.Computation, predecessor: Sequence[c.Variable], positive: c.Computation
    ) -> c.Computation:
        for variable in predecessor:
            positive = c.Bind(variable, c.Return(operation("pred", (number,), NAT)), positive)
        return c.If(operation("equal", (number, c.Constant(0)), NAT), zero, positive)

    def primitive(
        self, name: str, arguments: tuple[c.Value, ...], operands: Type, span: Span | None, prefix: Prefix
    ) -> c.Computation:
        if name == "coin":
            return self._toss(arguments[0], span, _returning(0), _returning(1))
        if name == "assume":
            return c.If(arguments[0], _returning(()), c.Omega())
        if name not in OPERATORS:
            return self.effect(name, arguments, span)
        if name in DIVISIONS:
            divisor = self.share(arguments[1], operands, prefix)
            is_zero = operation("equal", (divisor, c.Constant(0 if operands == NAT else fmpq(0))), operands, span)
            if not isinstance(is_zero, c.Constant) or is_zero.value:
                # The quotient is named inside the test, so that nothing can move it in front.
                quotient = c.Operation(name, (arguments[0], divisor), operands, span)
                return c.If(is_zero, c.Omega(), c.Return(quotient))
            arguments = (arguments[0], divisor)
        if name in ("equal", "unequal") and not isinstance(operands, Base):
            same = run(self._equal(arguments[0], arguments[1], operands))
            return same if name == "equal" else c.Return(operation("not", (self.store(same, BOOL, prefix),), BOOL))
        return c.Return(operation(name, arguments, operands, span))

    def _equal(self, left: c.Value, right: c.Value, type: Type) -> Recursion[c.Computation]:
        """Equality of pairs and data is a program, so that it can look at a value one constructor at a time."""
        if isinstance(type, Base):
            return c.Return(c.Constant(True) if type == UNIT else operation("equal", (left, right), type))
        if type not in self.equalities:
            definition = self.equalities[type] = c.Definition("equal", Arrow(type, Arrow(type, F(BOOL))), c.Omega())
            shape = unfold(type)
            cases: dict[str, tuple[Type, ...]] = (
                {c.PAIR: (shape.left, shape.right)}
                if isinstance(shape, Product)
                else constructors(type, self.datatypes)
            )
            a, b = c.Variable("a", type), c.Variable("b", type)
            branches = []
            for tag in cases:
                branches.append((yield self._equal_to_constructor(tag, b, cases)))
            definition.body = c.Lambda(a, c.Lambda(b, c.Case(a, tuple(branches))))
        return c.Apply(c.Apply(c.Use(self.equalities[type]), left), right)

    def _equal_to_constructor(
        self, tag: str, other: c.Value, cases: dict[str, tuple[Type, ...]]
    ) -> Recursion[c.Branch]:
        fields = tuple(c.Variable("x", type) for type in cases[tag])
        branches = []
        for other_tag, types in cases.items():
            others = tuple(c.Variable("y", type) for type in types)
            body = _returning(other_tag == tag)
            if other_tag == tag:
                for position, (x, y) in enumerate(zip(reversed(fields), reversed(others), strict=True)):
                    same, test = (yield self._equal(x, y, x.type)), c.Variable("same", BOOL)
                    body = c.Bind(test, same, c.If(test, body, _returning(False))) if position else same
            branches.append(c.Branch(other_tag, others, body))
        return c.Branch(tag, fields, c.Case(other, tuple(branches)))
