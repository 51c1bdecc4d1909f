"""The terms of the three languages.

Terms can be nested far deeper than Python's stack, so they compare by identity and are walked with a trampoline.
In a typed program every term has its `type`, and every term that can fail has its `span`.
"""

from dataclasses import dataclass, field
from typing import Literal, dataclass_transform

from flint import fmpq

from pcoh.errors import Span
from pcoh.semantics.syntax.types import UNIT, Datatypes, Type

type Language = Literal["ppcf", "cbv", "cbpv"]


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def node[T](cls: type[T]) -> type[T]:
    return dataclass(eq=False, repr=False, slots=True)(cls)


@node
class Term:
    span: Span | None = field(default=None, kw_only=True)
    type: Type = field(default=UNIT, kw_only=True)


@node
class Variable(Term):
    """Once typed, a name bound by a term or by `var`; before, any name."""

    name: str


@node
class Defined(Term):
    """A use of one of the program's definitions."""

    name: str


@node
class Parameter(Term):
    name: str


@node
class Constant(Term):
    """A nat (int), a bool, the unit (the empty tuple) or a real (fmpq)."""

    value: int | bool | tuple[()] | fmpq


@node
class Lambda(Term):
    name: str
    annotation: Type | None
    body: Term


@node
class Apply(Term):
    function: Term
    argument: Term


@node
class Fix(Term):
    """`fix M`; `fix x. M` is `fix (\\x. M)`.

    By value, a typed `function` is always a `Lambda`, whose variable stands for this whole term.
    """

    function: Term


@node
class Let(Term):
    """Runs `bound` once; except in pPCF at a function type, where the name stands for `bound`."""

    name: str
    bound: Term
    body: Term


@node
class LetPair(Term):
    """Runs `bound` once and names its two parts. Once typed in pCBPV, `bound` is a value."""

    left: str
    right: str
    bound: Term
    body: Term


@node
class Pair(Term):
    left: Term
    right: Term


@node
class Ifz(Term):
    """`predecessor`, if any, is bound in `positive`."""

    test: Term
    zero: Term
    predecessor: str | None
    positive: Term


@node
class If(Term):
    """Once typed, `&&` and `||` are conditionals too, except on the values of pCBPV."""

    test: Term
    then: Term
    otherwise: Term


@node
class Primitive(Term):
    """An operator or an effect of `pcoh.semantics.primitives` with all its arguments, which run left to right."""

    name: str
    arguments: tuple[Term, ...]


@node
class Construct(Term):
    name: str
    arguments: tuple[Term, ...]


@node
class Branch:
    constructor: str
    names: tuple[str, ...]
    body: Term
    span: Span | None = field(default=None, kw_only=True)


@node
class Case(Term):
    """Once typed, there is exactly one branch for each constructor."""

    subject: Term
    branches: tuple[Branch, ...]


@node
class Choice(Term):
    left: Term
    right: Term


@node
class Sequence(Term):
    first: Term
    second: Term


@node
class Omega(Term):
    pass


@node
class Thunk(Term):
    computation: Term


@node
class Force(Term):
    value: Term


@node
class Return(Term):
    value: Term


@dataclass(frozen=True, eq=False)
class TypedProgram:
    """What both semantics start from.

    A definition has one copy for each type at which it is used: the first under its own name, the others as `name#2`,
    `name#3`, …. Parameters that were given a value are gone. The variables are free in `main` and in the definitions.
    """

    language: Language
    parameters: tuple[str, ...]
    variables: tuple[tuple[str, Type], ...]
    datatypes: Datatypes
    definitions: dict[str, Term]
    main: Term


@node
class Annotated(Term):
    """`(M : A)`. Gone once typed."""

    term: Term
    annotation: Type


@node
class LetRec(Term):
    """`name` stands for `bound` in both parts. Gone once typed."""

    name: str
    bound: Term
    body: Term


def spine(term: Term) -> tuple[Term, list[Term]]:
    """The head of an application, and its arguments."""
    arguments = []
    while isinstance(term, Apply):
        arguments.append(term.argument)
        term = term.function
    return term, arguments[::-1]


def generated(hint: str, tag: object) -> str:
    """A name that no source can hold, so that it captures none. It is printed as `hint`, or close to it."""
    return f"{hint}#{tag}"
