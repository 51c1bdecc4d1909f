"""The call-by-push-value core, into which all three languages are translated.

    values        V ::= x | constant | op(V …) | tag(V …) | thunk M
    computations  M ::= return V | let x = M in M | force V | λx. M | M V | name | fix x. M
                      | if V then M else M | case V of … | effect(V …) | Ω

Operators are total: whatever can fail to return, or be an error, is a computation. Each binder has a `Variable` of its
own, so nothing is ever captured. Types are those of pCBPV.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import RationalFunction
from pcoh.errors import PcohError, Span
from pcoh.semantics.primitives import OPERATORS
from pcoh.semantics.syntax.terms import node
from pcoh.semantics.syntax.types import Arrow, Datatypes, Type

PAIR = ","


@node
class Variable:
    name: str
    type: Type


@node
class Constant:
    value: Any


@node
class Operation:
    """One of `primitives.OPERATORS`; `type` is that of its operands."""

    name: str
    arguments: tuple[Value, ...]
    type: Type
    span: Span | None = None


@node
class Build:
    """A pair or a constructor."""

    tag: str
    arguments: tuple[Value, ...]


@node
class Thunk:
    body: Computation
    type: Type


@node
class Return:
    value: Value


@node
class Bind:
    variable: Variable
    first: Computation
    rest: Computation


@node
class Force:
    value: Value


@node
class Lambda:
    variable: Variable
    body: Computation


@node
class Apply:
    function: Computation
    argument: Value


@node
class Use:
    definition: Definition


@node
class Fix:
    """`variable` is the thunk of this whole computation."""

    variable: Variable
    body: Computation


@node
class If:
    test: Value
    then: Computation
    otherwise: Computation


@node
class Branch:
    tag: str
    variables: tuple[Variable, ...]
    body: Computation


@node
class Case:
    subject: Value
    branches: tuple[Branch, ...]


@node
class Effect:
    """`flip`, `rand`, or a continuous effect or function of `primitives`. The argument of `norm` is a thunk.

    One more is in no language: `weigh` takes a constant tuple of weights, and returns each index with its weight.
    """

    name: str
    arguments: tuple[Value, ...]
    span: Span | None = None


@node
class Omega:
    pass


Value = Variable | Constant | Operation | Build | Thunk
Computation = Return | Bind | Force | Lambda | Apply | Use | Fix | If | Case | Effect | Omega


@node
class Definition:
    name: str
    type: Type
    body: Computation


@dataclass(frozen=True, eq=False)
class Core:
    """An open computation. `effects` lists every effect in it.

    The definitions see `variables`, and whatever is bound around the whole of `main`.
    """

    variables: tuple[Variable, ...]
    datatypes: Datatypes
    definitions: tuple[Definition, ...]
    main: Definition
    effects: tuple[Effect, ...]

    @property
    def is_continuous(self) -> bool:
        return any(effect.name not in ("flip", "rand", "weigh", "score") for effect in self.effects)


def children(term: Any) -> Iterator[Any]:
    for name in term.__slots__:
        field = getattr(term, name)
        for part in field if isinstance(field, tuple) else (field,):
            if isinstance(part, Value | Computation | Branch):
                yield part


def subterms(body: Computation) -> Iterator[Any]:
    """The terms in a computation, not counting the definitions that it uses."""
    pending = [body]
    while pending:
        yield (term := pending.pop())
        pending += children(term)


def signature(type: Type) -> tuple[tuple[Type, ...], Type]:
    """A₁ ⊸ … ⊸ Aₙ ⊸ F B as (A₁ … Aₙ) and F B."""
    domains = []
    while isinstance(type, Arrow):
        domains.append(type.domain)
        type = type.codomain
    return tuple(domains), type


def fold(name: str, arguments: Sequence[object]) -> Constant | None:
    """The value of an operator on constants. One that fails is left for the run, which may never get there."""
    values = [argument.value for argument in arguments if isinstance(argument, Constant)]
    if len(values) < len(arguments) or not all(isinstance(value, (int, fmpq, RationalFunction)) for value in values):
        return None
    try:
        return Constant(OPERATORS[name](*values))
    except PcohError, Exhausted, ZeroDivisionError:
        return None
