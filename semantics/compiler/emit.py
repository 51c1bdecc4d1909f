"""Each site becomes one Python function, from a state to its moves, so that nothing is interpreted per state."""

import math
from typing import NamedTuple

from flint import fmpq

from pcoh.algebra.chains.states import ONE
from pcoh.algebra.rational import Weight
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Constant
from pcoh.semantics.compiler.sites import Site
from pcoh.semantics.compiler.usage import is_safe
from pcoh.semantics.compiler.writer import Linker, Source, Writer

# Within these limits a choice is followed in the same function; past them it ends in a state, where runs can merge.
_MOST_PATHS = 16
_MOST_LINES = 300
_DEEPEST = 24
_LONGEST_COPIED = 200


class _Path(NamedTuple):
    """One way through a function: its weight so far, and the sites that it goes on into without a state."""

    weight: Weight = ONE
    paths: int = 1
    inlined: tuple[Site, ...] = ()


def moves_source(site: Site, linker: Linker) -> Source:
    writer = _Moves(site, linker)
    writer.line("out = []")
    writer.block(site.block, site.start, site.then, _Path())
    writer.line("return out")
    return writer.source()


def _exits(step: f.Step) -> int:
    """About how many times the code after a step would be written or run, were it to follow in the same function."""
    if f.is_straight(step):
        return 1
    if f.size(step) > f.LARGEST_STRAIGHT:
        return _MOST_PATHS + 1
    match step:
        case f.Effect("flip", (Constant(),)):
            return 2
        case f.Effect("rand", (Constant(n),)):
            return int(n)
        case f.If() | f.Case():
            return sum(
                math.prod(_exits(s.step) or 1 for s in block.statements) * _exits(block.tail)
                for block in f.blocks(step)
            )
    return 0


class _Moves(Writer):
    def __init__(self, site: Site, linker: Linker) -> None:
        super().__init__(site, linker)
        # Most sites of a long program run a few times only, and copies of their code would cost more than they save.
        long = (site.procedure.body.size if site.procedure.name else self.sites.size) > _LONGEST_COPIED
        self.most_paths = 0 if not linker.concrete else 1 if long else _MOST_PATHS

    def continuation(self, then: Site | None) -> str:
        return self.state(then, then.variables[:-1]) if then else "(RETURN,)"

    def weight(self, path: _Path) -> str:
        return self.constant(path.weight)

    def move(self, state: str, path: _Path) -> None:
        self.line(f"out.append(({state}, {self.weight(path)}))")

    def block(self, block: f.Block, start: int, then: Site | None, path: _Path) -> None:
        for index in range(start, len(block.statements)):
            statement = block.statements[index]
            if statement in self.liveness.dead:
                continue
            if f.is_straight(statement.step):
                self.assign(self.name(statement.variable), statement.step)
                continue
            rest = self.sites.after(self.procedure, block, index, then)
            paths = path.paths * max(1, _exits(statement.step))
            if paths <= self.most_paths:
                path = path._replace(paths=paths, inlined=(*path.inlined, rest))
            self.tail(statement.step, rest, path)
            return
        self.tail(block.tail, then, path)

    def tail(self, step: f.Step, then: Site | None, path: _Path) -> None:
        match step:
            case f.Return(value):
                self.result(self.name(value), then, path)
            case f.Jump(procedure) if then and self.most_paths > 1 and self.sites.is_deterministic(procedure):
                self.look_up(self.callee(step), then, path)
            case f.Jump() | f.Enter():
                self.call(self.callee(step), then, path)
            case f.If() | f.Case():
                for block in self.branches(step):
                    if self.depth < _DEEPEST or (isinstance(block.tail, f.Omega) and not block.statements):
                        self.block(block, 0, then, path)
                    else:
                        site = self.sites.branch(self.procedure, block, then)
                        self.move(self.state(site, site.variables), path)
            case f.Effect():
                self.effect(step, then, path)

    def look_up(self, callee: str, then: Site, path: _Path) -> None:
        """A call whose one value may be known already."""
        with self.under(f"if (value := known(callee := {callee})) is None"):
            self.call("callee", then, path)
        with self.under("else"):
            self.result("value", then, path)

    def call(self, callee: str, then: Site | None, path: _Path) -> None:
        if then is None:
            self.move(callee, path)
        else:
            # Calls come first, so that a tail call of the same state finds it in the table.
            self.line(f"out.insert(0, ((CALL, {callee}, {self.continuation(then)}), {self.weight(path)}))")

    def result(self, value: str, then: Site | None, path: _Path) -> None:
        if then is None:
            self.move(f"(RETURN, {value})", path)
        elif then in path.inlined and self.depth < _DEEPEST and len(self.lines) < _MOST_LINES:
            self.line(f"{self.name(then.variables[-1])} = {value}")
            self.block(then.block, then.start, then.then, path)
        else:
            self.move(f"{self.continuation(then)[:-1]}{value})", path)

    def effect(self, step: f.Effect, then: Site | None, path: _Path) -> None:
        inlines = self.linker.performed is None
        match step:
            case f.Effect("flip", (Constant(bias),)) if inlines and is_safe(step.name, step.arguments):
                for side, weight in ("True", bias), ("False", 1 - bias):
                    if weight != 0:
                        self.result(side, then, path._replace(weight=path.weight * weight))
            case f.Effect("rand", (Constant(n),)) if self.linker.concrete and 1 < n <= _MOST_PATHS:
                drawn = f"r{len(self.lines)}"
                with self.under(f"for {drawn} in {self.constant(range(n))}"):
                    self.result(drawn, then, path._replace(weight=path.weight * fmpq(1, n)))
            case _:
                arguments = f"{self.constant(step)}, {self.continuation(then)}, {self.listed(step.arguments)}"
                if path.weight is ONE:
                    self.line(f"out += perform({arguments})")
                else:
                    self.line(f"out += [(s, w * {self.weight(path)}) for s, w in perform({arguments})]")
