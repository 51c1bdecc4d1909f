"""Naturals that are only added to the result: a value that a call returns, or an accumulator.

Code *carries* a variable if nothing that it chooses depends on it, and its result is the variable plus what it would be
were the variable 0.
"""

from collections.abc import Container, Sequence

from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Variable
from pcoh.semantics.compiler.liveness import Liveness
from pcoh.semantics.syntax.types import NAT
from pcoh.trampoline import Recursion, run

type Parameter = tuple[f.Procedure, Variable]


def accumulators(liveness: Liveness) -> set[Parameter]:
    """The parameters that their procedure carries: the greatest solution, since an endless run has no result."""
    counting = [procedure for procedure in liveness.procedures if procedure.result == NAT]
    found = {(p, x) for p in counting for x in p.parameters if x.type == NAT and x in liveness.free[p.body]}
    while failed := {(p, x) for p, x in found if not carries(p.body, 0, x, liveness, found)}:
        found -= failed
    return found


def carries(block: f.Block, start: int, carried: Variable, liveness: Liveness, sums: Container[Parameter] = ()) -> bool:
    """Whether a block from a statement on does, if calls carry the parameters `sums`."""

    def through(statements: Sequence[f.Statement], tail: f.Tail, carrier: Variable) -> Recursion[bool]:
        spent: set[Variable] = set()
        for statement in statements:
            if statement not in liveness.dead:
                reads = liveness.reads(statement.step)
                if reads & spent or (carrier in reads and not (yield passes(statement.step, carrier))):
                    return False
                if carrier in reads:
                    spent.add(carrier)
                    carrier = statement.variable
        return spent.isdisjoint(liveness.reads(tail)) and bool((yield passes(tail, carrier)))

    def passes(step: f.Step, carrier: Variable) -> Recursion[bool]:
        match step:
            case f.Return(value):
                return value is carrier
            case f.Operation("add" | "succ", arguments, type):
                return type == NAT and arguments.count(carrier) == 1
            case f.Jump(procedure, arguments):
                given = [x for x, argument in zip(procedure.parameters, arguments, strict=True) if argument is carrier]
                added = len(given) == 1 and (procedure, given[0]) in sums
                return added and carrier not in liveness.captured(procedure)
            case f.If() | f.Case() if carrier not in f.operands(step):
                for branch in f.blocks(step):
                    if not (yield through(branch.statements, branch.tail, carrier)):
                        return False
                return True
        return isinstance(step, f.Omega)

    return run(through(block.statements[start:], block.tail, carried))
