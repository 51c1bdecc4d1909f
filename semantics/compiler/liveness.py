"""Which variables each piece of code needs. States hold only these, so runs that differ in dead values merge."""

from collections import deque
from collections.abc import Iterable

from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Variable
from pcoh.trampoline import Recursion, run


class Liveness:
    """The least solution over all procedures: a parameter that is only passed on to itself is dead."""

    def __init__(self, main: f.Procedure) -> None:
        self.free: dict[f.Block, set[Variable]] = {}
        self._after: dict[f.Statement, frozenset[Variable]] = {}
        self.dead: set[f.Statement] = set()
        self._rank: dict[Variable, int] = {}
        mentions = self.procedures = f.procedures(main)
        callers: dict[f.Procedure, list[f.Procedure]] = {procedure: [] for procedure in mentions}
        for caller, callees in mentions.items():
            for callee in dict.fromkeys(callees):
                callers[callee].append(caller)
        pending, waiting = deque(mentions), set(mentions)
        while pending:
            procedure = pending.popleft()
            waiting.remove(procedure)
            before = len(self.free.get(procedure.body, ()))
            if len(run(self._block(procedure.body))) > before:
                pending += (caller for caller in callers[procedure] if caller not in waiting)
                waiting.update(callers[procedure])

    def after(self, block: f.Block, statement: f.Statement) -> frozenset[Variable]:
        """What the rest of the block needs after a statement that can branch or call."""
        if statement not in self._after:
            live = self.reads(block.tail)
            for other in reversed(block.statements):
                if other not in self.dead:
                    live.discard(other.variable)
                    if not f.is_straight(other.step):
                        self._after[other] = frozenset(live)
                    live |= self.reads(other.step)
        return self._after[statement]

    def ordered(self, variables: Iterable[Variable]) -> list[Variable]:
        return sorted(variables, key=self._rank.__getitem__)

    def captured(self, procedure: f.Procedure) -> list[Variable]:
        return self.ordered(self.free.get(procedure.body, set()).difference(procedure.parameters))

    def needed(self, procedure: f.Procedure, arguments: Iterable[f.Atom]) -> list[f.Atom]:
        """What the state of a call holds: the captured variables, then the arguments that matter."""
        free = self.free.get(procedure.body, ())
        passed = zip(procedure.parameters, arguments, strict=True)
        needed = [argument for parameter, argument in passed if parameter in free]
        return needed if len(needed) == len(free) else [*self.captured(procedure), *needed]

    def reads(self, step: f.Step) -> set[Variable]:
        atoms: Iterable[f.Atom]
        match step:
            case f.Jump():
                atoms = self.needed(step.procedure, step.arguments)
            case f.Close():
                atoms = self.captured(step.procedure)
            case _:
                atoms = f.operands(step)
        variables = set()
        for atom in atoms:
            if isinstance(atom, Variable):
                variables.add(atom)
                self._rank.setdefault(atom, len(self._rank))
        if isinstance(step, f.Case):
            return variables.union(*(self.free[b.body].difference(b.variables) for b in step.branches))
        for block in f.blocks(step):
            variables |= self.free[block]
        return variables

    def _block(self, block: f.Block) -> Recursion[set[Variable]]:
        for branch in f.blocks(block.tail):
            yield self._block(branch)
        live = self.reads(block.tail)
        for statement in reversed(block.statements):
            if statement.variable not in live and f.is_total(statement.step):
                self.dead.add(statement)
                continue
            self.dead.discard(statement)
            live.discard(statement.variable)
            for branch in f.blocks(statement.step):
                yield self._block(branch)
            live |= self.reads(statement.step)
        self.free[block] = live
        return live
