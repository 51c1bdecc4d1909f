"""Each site becomes one Python function, from a state to its moves, so that nothing is interpreted per state.

The text is made of numbered names and the templates below. Whatever comes from the user's program, be it a name,
a constructor or a number, is the default of a parameter and never part of the text. Like sites thus share code.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol

from flint import fmpq

from pcoh.algebra.chains.states import ONE
from pcoh.algebra.rational import Weight
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Constant, Variable
from pcoh.semantics.compiler.sites import Site, Sites
from pcoh.semantics.compiler.usage import is_safe
from pcoh.semantics.syntax.types import REAL

# Within these limits a choice is followed in the same function; past them it ends in a state, where runs can merge.
_MOST_PATHS = 16
_MOST_LINES = 300
_DEEPEST = 24
_LONGEST_COPIED = 200

_TEMPLATES = {
    "succ": "{0} + 1",
    "pred": "{0} and {0} - 1",
    "add": "{0} + {1}",
    "monus": "{0} - {1} if {0} > {1} else 0",
    "quotient": "{0} // {1}",
    "remainder": "{0} % {1}",
    "equal": "{0} == {1}",
    "unequal": "{0} != {1}",
    "less": "{0} < {1}",
    "at_most": "{0} <= {1}",
    "greater": "{0} > {1}",
    "at_least": "{0} >= {1}",
    "not": "not {0}",
}


class Linker(Protocol):
    concrete: bool
    performed: list[tuple[f.Effect, tuple[Any, ...]]] | None
    sites: Sites

    def head(self, site: Site) -> object: ...


@dataclass(frozen=True)
class _Path:
    """One way through a function: its weight so far, and the sites that it goes on into without a state."""

    weight: Weight = ONE
    paths: int = 1
    inlined: tuple[Site, ...] = ()


def source(site: Site, linker: Linker) -> tuple[str, tuple[object, ...]]:
    """The text of the function `moves`, and the defaults of its parameters after the state."""
    writer = _Writer(site, linker)
    writer.line(f"_, {''.join(writer.name(variable) + ', ' for variable in site.variables)}= state")
    writer.line("out = []")
    writer.block(site.block, site.start, site.then, _Path())
    writer.line("return out")
    header = f"def moves(state{''.join(f', {name}' for name, _ in writer.constants.values())}):"
    return "\n".join((header, *writer.lines)), tuple(value for _, value in writer.constants.values())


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


class _Writer:
    def __init__(self, site: Site, linker: Linker) -> None:
        self.procedure = site.procedure
        self.linker = linker
        self.sites = linker.sites
        self.liveness = linker.sites.liveness
        # Most sites of a long program run a few times only, and copies of their code would cost more than they save.
        long = (site.procedure.body.size if site.procedure.name else self.sites.size) > _LONGEST_COPIED
        self.most_paths = 0 if not linker.concrete else 1 if long else _MOST_PATHS
        self.lines: list[str] = []
        self.constants: dict[int, tuple[str, object]] = {}
        self.depth = 1
        self.names: dict[Variable, str] = {}

    def line(self, text: str) -> None:
        self.lines.append(" " * self.depth + text)

    @contextmanager
    def under(self, header: str) -> Iterator[None]:
        self.line(header + ":")
        self.depth += 1
        written = len(self.lines)
        yield
        if len(self.lines) == written:
            self.line("pass")
        self.depth -= 1

    def constant(self, value: object) -> str:
        return self.constants.setdefault(id(value), (f"k{len(self.constants)}", value))[0]

    def name(self, atom: f.Atom) -> str:
        if isinstance(atom, Constant):
            return self.constant(atom.value)
        return self.names.setdefault(atom, f"x{len(self.names)}")

    def listed(self, atoms: Iterable[f.Atom]) -> str:
        return "".join(self.name(atom) + ", " for atom in atoms)

    def state(self, site: Site, atoms: Iterable[f.Atom]) -> str:
        return f"({self.constant(self.linker.head(site))}, {self.listed(atoms)})"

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
                path = replace(path, paths=paths, inlined=(*path.inlined, rest))
            self.tail(statement.step, rest, path)
            return
        self.tail(block.tail, then, path)

    def assign(self, target: str, step: f.Step) -> None:
        match step:
            case f.If() | f.Case():
                for block in self.branches(step):
                    for statement in block.statements:
                        if statement not in self.liveness.dead:
                            self.assign(self.name(statement.variable), statement.step)
                    self.assign(target, block.tail)
            case f.Return(value):
                self.line(f"{target} = {self.name(value)}")
            case f.Operation(name, arguments, type):
                template = _TEMPLATES.get(name)
                if name == "multiply" and any(isinstance(a, Constant) and type != REAL for a in arguments):
                    template = "{0} * {1}"
                if template and self.linker.concrete and type != REAL:
                    self.line(f"{target} = {template.format(*map(self.name, arguments))}")
                else:
                    self.line(f"{target} = operate({self.constant(step)}, {self.listed(arguments)})")
            case f.Build(tag, arguments):
                self.line(f"{target} = build(({self.constant(tag)}, {self.listed(arguments)}))")
            case f.Ready(value):
                self.line(f"{target} = close((RETURN, {self.name(value)}))")
            case f.Close(procedure):
                state = self.state(self.sites.closure(procedure), self.liveness.captured(procedure))
                self.line(f"{target} = {'close' if procedure.parameters else 'delay'}({state})")

    def branches(self, step: f.If | f.Case) -> Iterator[f.Block]:
        """Writes the test of each branch, and yields the branch while its body is to be written."""
        if isinstance(step, f.If):
            for header, block in (f"if {self.name(step.test)}", step.then), ("else", step.otherwise):
                with self.under(header):
                    yield block
            return
        parts, subject = f"p{len(self.lines)}", self.name(step.subject)
        self.line(f"{parts} = {subject}.parts" if self.linker.concrete else f"{parts} = inspect({subject})")
        for branch in step.branches:
            with self.under(f"if {parts}[0] == {self.constant(branch.tag)}"):
                self.line(f"_, {self.listed(branch.variables)}= {parts}")
                yield branch.body

    def tail(self, step: f.Step, then: Site | None, path: _Path) -> None:
        match step:
            case f.Return(value):
                self.result(self.name(value), then, path)
            case f.Jump(procedure, arguments):
                callee = self.state(self.sites.entry(procedure), self.liveness.needed(procedure, arguments))
                if then and self.most_paths > 1 and self.sites.is_deterministic(procedure):
                    self.look_up(callee, then, path)
                else:
                    self.call(callee, then, path)
            case f.Enter(thunk, arguments):
                self.call(f"{self.name(thunk)}.parts + ({self.listed(arguments)})", then, path)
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
                        self.result(side, then, replace(path, weight=path.weight * weight))
            case f.Effect("rand", (Constant(n),)) if self.linker.concrete and 1 < n <= _MOST_PATHS:
                drawn = f"r{len(self.lines)}"
                with self.under(f"for {drawn} in {self.constant(range(n))}"):
                    self.result(drawn, then, replace(path, weight=path.weight * fmpq(1, n)))
            case _:
                arguments = f"{self.constant(step)}, {self.continuation(then)}, {self.listed(step.arguments)}"
                if path.weight is ONE:
                    self.line(f"out += perform({arguments})")
                else:
                    self.line(f"out += [(s, w * {self.weight(path)}) for s, w in perform({arguments})]")
