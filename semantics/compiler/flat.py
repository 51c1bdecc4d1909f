"""The first-order form of the core: procedures that are always called with all their arguments.

A procedure sees the variables of the place where it was made; `liveness` finds which of them it needs.
"""

from collections.abc import Sequence
from dataclasses import field

from pcoh.errors import Span
from pcoh.semantics.compiler.core import Constant, Variable
from pcoh.semantics.syntax.terms import node
from pcoh.semantics.syntax.types import Type
from pcoh.trampoline import Recursion, run

LARGEST_STRAIGHT = 60

type Atom = Variable | Constant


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

    procedure: Procedure


@node
class Ready:
    """The thunk that returns a value."""

    value: Atom


@node
class Return:
    value: Atom


@node
class Jump:
    procedure: Procedure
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
    then: Block
    otherwise: Block


@node
class Branch:
    tag: str
    variables: tuple[Variable, ...]
    body: Block


@node
class Case:
    subject: Atom
    branches: tuple[Branch, ...]


@node
class Omega:
    pass


type Expression = Operation | Build | Close | Ready
Tail = Return | Jump | Enter | Effect | If | Case | Omega
type Step = Expression | Tail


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
        self.size, self.total = 0, True
        for step in self.steps():
            self.size += 1
            self.total &= step.__class__ not in _PARTIAL
            for block in blocks(step):
                self.size += block.size
                self.total &= block.total

    def steps(self) -> list[Step]:
        return [*[statement.step for statement in self.statements], self.tail]


@node
class Procedure:
    """`name` is that of a definition, a fixpoint or a local function; `result` is the type of the values returned."""

    name: str | None
    parameters: tuple[Variable, ...]
    result: Type
    body: Block


_PARTIAL = frozenset({Jump, Enter, Effect, Omega})


def blocks(step: Step) -> tuple[Block, ...]:
    """The branches of a step."""
    if step.__class__ is If:
        return step.then, step.otherwise
    return tuple([branch.body for branch in step.branches]) if step.__class__ is Case else ()


def with_blocks[AnyStep: Step](step: AnyStep, branches: Sequence[Block]) -> AnyStep | If | Case:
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
        case Return() | Ready():
            return (step.value,)
        case If():
            return (step.test,)
        case Case():
            return (step.subject,)
        case Enter():
            return (step.thunk, *step.arguments)
    return ()


def size(step: Step) -> int:
    branches = blocks(step)
    return 1 + sum([block.size for block in branches]) if branches else 1


def is_total(step: Step) -> bool:
    branches = blocks(step)
    return all(block.total for block in branches) if branches else step.__class__ not in _PARTIAL


def is_straight(step: Step) -> bool:
    """Whether a step is just an assignment: total, and small enough to be written in one piece."""
    return step.__class__ is Operation or (is_total(step) and size(step) <= LARGEST_STRAIGHT)


def bindings(block: Block) -> list[tuple[Variable | None, Step]]:
    """Every step of a block, before those in its branches, with its variable unless it is a tail."""
    found: list[tuple[Variable | None, Step]] = []
    pending = [block]
    while pending:
        block = pending.pop()
        for statement in block.statements:
            found.append((statement.variable, statement.step))
            if statement.step.__class__ is not Operation:
                pending += blocks(statement.step)
        found.append((None, block.tail))
        pending += blocks(block.tail)
    return found


def walk(block: Block) -> list[Step]:
    return [step for _, step in bindings(block)]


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
