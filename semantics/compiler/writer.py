"""The text of a Python function, and the steps that are plain assignments in it.

The text is made of numbered names and templates. Whatever comes from the user's program, be it a name, a constructor or
a number, is the default of a parameter and never part of the text. Like sites thus share code.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from pcoh.algebra.chains.shares import Shares
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.core import Constant, Variable
from pcoh.semantics.compiler.sites import Site, Sites
from pcoh.semantics.syntax.types import REAL

# The text of a function of a state, and the defaults of its last parameters.
type Source = tuple[str, tuple[object, ...]]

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

    def draw(self, effect: f.Effect, argument: Any, most: int) -> Shares: ...


class Writer:
    def __init__(self, site: Site, linker: Linker) -> None:
        self.procedure = site.procedure
        self.linker = linker
        self.sites = linker.sites
        self.liveness = linker.sites.liveness
        self.lines: list[str] = []
        self.constants: dict[int, tuple[str, object]] = {}
        self.depth = 1
        self.names: dict[Variable, str] = {}
        self.line(f"_, {self.listed(site.variables)}= state")

    def source(self, parameters: str = "state") -> Source:
        header = f"def function({parameters}{''.join([f', {name}' for name, _ in self.constants.values()])}):"
        return "\n".join((header, *self.lines)), tuple([value for _, value in self.constants.values()])

    def line(self, text: str) -> None:
        self.lines.append(" " * self.depth + text)

    def under(self, header: str) -> Writer:
        """For `with`: the lines that are written inside go under the header."""
        self.line(header + ":")
        return self

    def __enter__(self) -> None:
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        if self.lines[-1].endswith(":"):
            self.line("pass")
        self.depth -= 1

    def constant(self, value: object) -> str:
        if id(value) not in self.constants:
            self.constants[id(value)] = f"k{len(self.constants)}", value
        return self.constants[id(value)][0]

    def name(self, atom: f.Atom) -> str:
        if isinstance(atom, Constant):
            return self.constant(atom.value)
        return self.names.get(atom) or self.names.setdefault(atom, f"x{len(self.names)}")

    def listed(self, atoms: Iterable[f.Atom]) -> str:
        return "".join([self.name(atom) + ", " for atom in atoms])

    def state(self, site: Site, atoms: Iterable[f.Atom]) -> str:
        return f"({self.constant(self.linker.head(site))}, {self.listed(atoms)})"

    def callee(self, step: f.Jump | f.Enter) -> str:
        if isinstance(step, f.Enter):
            return f"{self.name(step.thunk)}.parts + ({self.listed(step.arguments)})"
        return self.state(self.sites.entry(step.procedure), self.liveness.needed(step.procedure, step.arguments))

    def statements(self, statements: Iterable[f.Statement]) -> None:
        for statement in statements:
            if statement not in self.liveness.dead:
                self.assign(self.name(statement.variable), statement.step)

    def assign(self, target: str, step: f.Step) -> None:
        match step:
            case f.Operation():
                name, arguments, type = step.name, step.arguments, step.type
                template = _TEMPLATES.get(name)
                if name == "multiply" and any(isinstance(a, Constant) for a in arguments):
                    template = "{0} * {1}"
                if template and self.linker.concrete and type != REAL:
                    self.line(f"{target} = {template.format(*map(self.name, arguments))}")
                else:
                    self.line(f"{target} = operate({self.constant(step)}, {self.listed(arguments)})")
            case f.Return():
                self.line(f"{target} = {self.name(step.value)}")
            case f.If() | f.Case():
                for block in self.branches(step):
                    self.statements(block.statements)
                    self.assign(target, block.tail)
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
