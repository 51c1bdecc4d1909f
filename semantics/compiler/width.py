"""An estimate of how many states each procedure has for one choice of its arguments. It only guides `reordering`."""

import math
from collections import defaultdict

from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Constant, Variable
from pcoh.semantics.syntax.types import BOOL
from pcoh.trampoline import Recursion, run

# How many values to expect of a result that nothing is known about, and of any result at most.
_SOME, _MOST = 6, 1000
_HOPELESS_BITS = 200
# Reordering takes about as long as so many states, and so many more for each step.
_IMPORT, _STEP = 30_000, 100


class Width:
    """`sizes` has the number of values of each variable. It is 1 for one that no choice has a bearing on."""

    def __init__(self, main: f.Procedure, sizes: dict[Variable, int] | None = None) -> None:
        self.sizes = dict(sizes or {})
        self.states: dict[f.Procedure, float] = {}
        self._captured: dict[f.Procedure, set[Variable]] = defaultdict(set)
        self._drawing: set[f.Procedure] = set()
        # The clock counts the choices and calls so far; a variable is live from one reading of it to another.
        self._drawn: list[float] = []
        self._born: dict[Variable, int] = {}
        self._last: dict[Variable, int] = {}
        procedures = f.procedures(main)
        for procedure in procedures:
            self._scan(procedure)
        for procedure in reversed(procedures):
            self.states[procedure] = self._estimate(procedure)

    def bits(self, variable: Variable) -> float:
        return math.log2(self.sizes.get(variable, 1))

    def wide(self) -> list[f.Procedure]:
        """The procedures for which a better order could repay the search."""
        return [p for p, states in self.states.items() if states > _IMPORT + _STEP * p.body.size]

    def is_narrow(self) -> bool:
        return sum(self.states.values()) <= _IMPORT + _STEP * sum(procedure.body.size for procedure in self.states)

    def _reads(self, step: f.Step) -> list[Variable]:
        own = [atom for atom in f.operands(step) if isinstance(atom, Variable)]
        return [*own, *self._captured[step.procedure]] if isinstance(step, (f.Jump, f.Close)) else own

    def _scan(self, procedure: f.Procedure) -> None:
        read, bound = set(), set(procedure.parameters)
        for variable, step in f.bindings(procedure.body):
            read.update(self._reads(step))
            bound.update([variable] if variable else (), f.fields(step))
            if self._draws(step):
                self._drawing.add(procedure)
        self._captured[procedure] = read - bound

    def _draws(self, step: f.Step) -> bool:
        return isinstance(step, (f.Effect, f.Enter)) or (isinstance(step, f.Jump) and step.procedure in self._drawing)

    def _estimate(self, procedure: f.Procedure) -> float:
        self._drawn, self._born, self._last = [], {}, {}
        run(self._block(procedure.body, procedure.result == BOOL))
        changes = [0.0] * (len(self._drawn) + 1)
        for variable, born in self._born.items():
            changes[born] += self.bits(variable)
            changes[self._last.get(variable, born)] -= self.bits(variable)
        held = sum(map(self.bits, self._captured[procedure]))
        states = live = drawn = 0.0
        for change, bits in zip(changes, self._drawn, strict=False):
            live += change
            # Values that follow from a few draws cannot make more states than those do.
            states += 2 ** min(held + min(live, drawn) + bits, _HOPELESS_BITS)
            drawn += bits
        return states

    def _bind(self, variable: Variable, size: int) -> None:
        self.sizes.setdefault(variable, size)
        self._born[variable] = len(self._drawn)

    def _block(self, block: f.Block, boolean: bool) -> Recursion[int]:
        for statement in block.statements:
            step, is_test = statement.step, statement.variable.type == BOOL
            size = (yield self._branches(step, is_test)) if f.blocks(step) else self._step(step, is_test)
            self._bind(statement.variable, size)
        size = (yield self._branches(block.tail, boolean)) if f.blocks(block.tail) else self._step(block.tail, boolean)
        return int(size)

    def _branches(self, step: f.Step, boolean: bool) -> Recursion[int]:
        tested = self._step(step, False)
        for variable in f.fields(step):
            self._bind(variable, min(tested, 2 if variable.type == BOOL else _SOME))
        sizes = []
        for block in f.blocks(step):
            size = yield self._block(block, boolean)
            sizes += [] if isinstance(block.tail, f.Omega) else [size]
        return min(2 if boolean else _MOST, sum(sizes) if tested > 1 else max(sizes, default=1)) or 1

    def _step(self, step: f.Step, boolean: bool) -> int:
        reads = self._reads(step)
        self._last.update(dict.fromkeys(reads, len(self._drawn)))
        sizes = [self.sizes.get(variable, 1) for variable in reads]
        size = min(math.prod(sizes), _MOST)
        if size == 1 and not isinstance(step, (f.Effect, f.Enter, f.Jump)):
            return 1
        match step:
            case f.Operation("add" | "monus" | "subtract"):
                size = min(sum(sizes) - len(sizes) + 1, _MOST)
            case f.Operation("remainder", (_, Constant(int(modulus)))):
                size = min(size, modulus)
            case f.Effect("rand", (Constant(int(n)),)):
                size = n
            case f.Effect() | f.Enter() | f.Jump():
                size = _SOME if self._draws(step) else min(size, _SOME)
        size = max(1, min(size, 2) if boolean or (isinstance(step, f.Effect) and step.name == "flip") else size)
        if isinstance(step, (f.Effect, f.Enter, f.Jump)):
            self._drawn.append(math.log2(size) if self._draws(step) else 0.0)
        return size
