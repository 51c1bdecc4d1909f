"""The first-order form of the core: procedures that are always called with all their arguments.

A procedure sees the variables of the place where it was made; `liveness` finds which of them it needs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import field
from typing import TypeAlias, TypeVar

from pcoh.errors import Span
from pcoh.semantics.compiler.core import Constant, Variable
from pcoh.semantics.syntax.terms import node
from pcoh.semantics.syntax.types import Type
from pcoh.trampoline import Recursion, run

LARGEST_STRAIGHT = 60

Atom: TypeAlias = Variable | Constant


@node
class Operation:
    name: str
    arguments: tuple[Atom, ...]
    type: Type
    span: Span | None = None


@node
class Build:
    tag: str
    arguments: tuple[Atom, ...]


@node
class Close:
    """The thunk of a procedure."""

    procedure: "Procedure"


@node
class Ready:
    """The thunk that returns a value."""

    value: Atom


@node
class Return:
    value: Atom


@node
class Jump:
    procedure: "Procedure"
    arguments: tuple[Atom, ...]


@node
class Enter:
    """Forces a thunk that is only known when the program runs."""

    thunk: Atom
    arguments: tuple[Atom, ...]


@node
class Effect:
    name: str
    arguments: tuple[Atom, ...]
    span: Span | None = None


@node
class If:
    test: Atom
    then: "Block"
    otherwise: "Block"


@node
class Branch:
    tag: str
    variables: tuple[Variable, ...]
    body: "Block"


@node
class Case:
    subject: Atom
    branches: tuple[Branch, ...]


@node
class Omega:
    pass


Expression: TypeAlias = Operation | Build | Close | Ready
Tail: TypeAlias = Return | Jump | Enter | Effect | If | Case | Omega
Step: TypeAlias = Expression | Tail
AnyStep = TypeVar("AnyStep", bound=Step)


@node
class Statement:
    variable: Variable
    step: Step


@node
class Block:
    """Statements, then the tail whose result is the block's.

    `size` counts the steps inside, and `total` says that the block returns one value, with no choice and no call.
    """

    statements: list[Statement]
    tail: Tail
    size: int = field(init=False)
    total: bool = field(init=False)

    def __post_init__(self) -> None:
        steps = self.steps()
        self.size = sum(map(size, steps))
        self.total = all(map(is_total, steps))

    def steps(self) -> list[Step]:
        return [*(statement.step for statement in self.statements), self.tail]


@node
class Procedure:
    """`name` is that of a definition, a fixpoint or a local function; `result` is the type of the values returned."""

    name: str | None
    parameters: tuple[Variable, ...]
    result: Type
    body: Block


def blocks(step: Step) -> tuple[Block, ...]:
    """The branches of a step."""
    if isinstance(step, If):
        return step.then, step.otherwise
    return tuple(branch.body for branch in step.branches) if isinstance(step, Case) else ()


def with_blocks(step: AnyStep, branches: Sequence[Block]) -> AnyStep | If | Case:
    """The same step with other branches."""
    if isinstance(step, Case):
        pairs = zip(step.branches, branches, strict=True)
        return Case(step.subject, tuple(Branch(old.tag, old.variables, body) for old, body in pairs))
    return If(step.test, *branches) if isinstance(step, If) else step


def fields(step: Step) -> list[Variable]:
    """The variables that the patterns of a step bind."""
    return [x for branch in step.branches for x in branch.variables] if isinstance(step, Case) else []


def operands(step: Step) -> tuple[Atom, ...]:
    """The atoms that a step itself reads."""
    match step:
        case Operation() | Build() | Jump() | Effect():
            return step.arguments
        case Enter(thunk, arguments):
            return (thunk, *arguments)
        case Ready(atom) | Return(atom) | If(atom) | Case(atom):
            return (atom,)
    return ()


def size(step: Step) -> int:
    return 1 + sum(block.size for block in blocks(step))


def is_total(step: Step) -> bool:
    return not isinstance(step, (Jump, Enter, Effect, Omega)) and all(block.total for block in blocks(step))


def is_straight(step: Step) -> bool:
    """Whether a step is just an assignment: total, and small enough to be written in one piece."""
    return is_total(step) and size(step) <= LARGEST_STRAIGHT


def bindings(block: Block) -> Iterator[tuple[Variable | None, Step]]:
    """Every step of a block, before those in its branches, with its variable unless it is a tail."""
    pending = [block]
    while pending:
        block = pending.pop()
        for statement in block.statements:
            yield statement.variable, statement.step
            pending += blocks(statement.step)
        yield None, block.tail
        pending += blocks(block.tail)


def walk(block: Block) -> Iterator[Step]:
    return (step for _, step in bindings(block))


def procedures(main: Procedure) -> dict[Procedure, list[Procedure]]:
    """Each procedure that `main` can reach, with those that it mentions; callees come first, except on cycles."""
    found: dict[Procedure, list[Procedure]] = {}
    seen = set()

    def visit(procedure: Procedure) -> Recursion[None]:
        seen.add(procedure)
        mentioned = [step.procedure for step in walk(procedure.body) if isinstance(step, (Jump, Close))]
        for other in mentioned:
            if other not in seen:
                yield visit(other)
        found[procedure] = mentioned

    run(visit(main))
    return found
