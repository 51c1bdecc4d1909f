"""Nested code as a sequence of small steps, so that what depends on what can be seen.

A large step mentions many variables at once. If only one of its branches can return, that branch goes on in the
sequence itself, after the test. And a branch that surely returns can be run before the test, whatever that says.
"""

from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Constant, Variable
from pcoh.semantics.compiler.reordering.hazards import Hazards
from pcoh.semantics.syntax.types import UNIT, Type
from pcoh.trampoline import Recursion, run

LARGEST_CLOSED = 16


def opened(procedure: f.Procedure, hazards: Hazards) -> f.Block:
    return run(_Opening(hazards).block(procedure.body, procedure.result))


def field(subject: f.Atom, tag: str, fields: tuple[Variable, ...], index: int) -> f.Statement:
    """Binds one field of a value whose tag is known."""
    names = tuple(Variable(variable.name, variable.type) for variable in fields)
    return f.Statement(fields[index], f.Case(subject, (f.Branch(tag, names, _returning(names[index])),)))


def _returning(value: f.Atom) -> f.Block:
    return f.Block([], f.Return(value))


def _is_omega(block: f.Block) -> bool:
    return isinstance(block.tail, f.Omega) and not block.statements


class _Opening:
    def __init__(self, hazards: Hazards) -> None:
        self.hazards = hazards

    def block(self, block: f.Block, type: Type) -> Recursion[f.Block]:
        out: list[f.Statement] = []
        return f.Block(out, (yield self.splice(block, type, out)))

    def splice(self, block: f.Block, type: Type, out: list[f.Statement]) -> Recursion[f.Step]:
        """Adds the statements of a block to `out`, and gives its tail."""
        for statement in block.statements:
            variable, step = statement.variable, statement.step
            if f.size(step) > LARGEST_CLOSED:
                step = yield self.step(step, variable.type, out)
            out.append(f.Statement(variable, step))
        tail: f.Step = (yield self.step(block.tail, type, out)) if f.size(block.tail) > LARGEST_CLOSED else block.tail
        return tail

    def step(self, step: f.Step, type: Type, out: list[f.Statement]) -> Recursion[f.Step]:
        blocks = f.blocks(step)
        taken = [block for block in blocks if not _is_omega(block)]
        if len(taken) == 1 and (isinstance(step, f.If) or len(blocks) == 1):
            if isinstance(step, f.Case):
                [branch] = step.branches
                out += (field(step.subject, branch.tag, branch.variables, i) for i in range(len(branch.variables)))
            else:
                guards = [block if _is_omega(block) else _returning(Constant(())) for block in blocks]
                out.append(f.Statement(Variable("_", UNIT), f.with_blocks(step, guards)))
            tail: f.Step = yield self.splice(taken[0], type, out)
            return tail
        fields = [branch.variables for branch in step.branches] if isinstance(step, f.Case) else [(), ()]
        branches = []
        for block, variables in zip(blocks, fields, strict=True):
            if variables or block.size == 1 or self.hazards.within(block):
                branches.append((yield self.block(block, type)))
            else:
                result = f.Statement(Variable("v", type), (yield self.splice(block, type, out)))
                out.append(result)
                branches.append(_returning(result.variable))
        return f.with_blocks(step, branches)
