"""Terms up to renaming, and substitution.

A bound variable is the number of binders between it and its own. Reduction is weak, so only closed terms are ever
substituted: nothing is captured and no index shifts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import RationalFunction
from pcoh.errors import PcohError, Span
from pcoh.semantics.primitives import DIVISIONS, OPERATORS
from pcoh.semantics.syntax.types import BOOL, NAT, REAL, UNIT, Type

type Form = Literal[
    "constant", "bound", "free", "defined", "lambda", "apply", "fix", "let", "split", "pair", "ifz", "if", "operator",
    "effect", "construct", "case", "choice", "sequence", "omega", "thunk", "force", "return",
]  # fmt: skip


@dataclass(eq=False, slots=True)
class Label:
    """All of a term but its parts. Labels that differ only in `names` have one `key`."""

    key: object
    form: Form
    type: Type
    datum: Any = None  # an index, a name, or the constructors of a `case`
    names: tuple[tuple[str, ...], ...] = ()  # what each part binds
    strict: tuple[int, ...] = ()  # the parts that run first, in order
    canonical: bool = False  # whether it is a value once those parts are
    span: Span | None = None


@dataclass(eq=False, repr=False, slots=True)
class Node:
    label: Label
    parts: tuple[Node, ...]
    reach: int  # how many of the binders around it the term can see: 0 if it is closed
    is_value: bool
    constant: Any = None


# The constants that the operators know. Whoever resumes an effect with anything else is asked about it in turn.
EXACT: dict[type, Label] = {
    kind: Label(kind, "constant", type, canonical=True)
    for kind, type in ((int, NAT), (bool, BOOL), (tuple, UNIT), (fmpq, REAL), (RationalFunction, REAL))
}
_QUADRATIC = frozenset({"multiply", "quotient", "remainder"})


class Store:
    """Builds terms. While `shared`, terms that are equal up to renaming are one object.

    `work` counts the nodes that were asked for, and long numbers by their length.
    """

    def __init__(self, shared: bool = True) -> None:
        self.shared = shared
        self.work = 0
        self.formulas: dict[Node, tuple[Label, tuple[Node, ...]]] = {}  # how to write each symbolic constant
        self._nodes: dict[tuple[Any, ...], Node] = {}
        self._long = 0

    def forget(self) -> None:
        """Frees the terms that are not in use. Those that are built from now on may be second copies."""
        self._nodes.clear()
        self._long = 0

    @property
    def size(self) -> int:
        """The nodes that are kept, with long numbers by their length."""
        return len(self._nodes) + self._long

    def constant(self, value: Any, type: Type = REAL) -> Node:
        """`type` is only read for a value that is not exact."""
        kind, length = value.__class__, 0
        if kind is int:
            length = value.bit_length() >> 10
        elif kind is fmpq or kind is RationalFunction:
            length = 1 + (value.height_bits() >> 6)
        elif kind not in EXACT:
            return Node(Label(kind, "constant", type, canonical=True), (), 0, True, value)
        self.work += length
        node = self._nodes.get((kind, value))
        if node is None:
            node = Node(EXACT[kind], (), 0, True, value)
            if self.shared:
                self._nodes[kind, value] = node
                self._long += length
        return node

    def make(self, label: Label, parts: tuple[Node, ...]) -> Node:
        self.work += 1
        key = (label.key, parts)
        node = self._nodes.get(key)
        if node is not None:
            return node
        node = self.fold(label, parts)
        if node is None:
            reach, is_value = 0, label.canonical
            for part, names in zip(parts, label.names):  # noqa: B905
                if part.reach and part.reach - len(names) > reach:
                    reach = part.reach - len(names)
            if is_value:
                is_value = all(parts[i].is_value for i in label.strict)
            node = Node(label, parts, reach, is_value)
            if self.shared:
                self._nodes[key] = node
        return node

    def fold(self, label: Label, parts: tuple[Node, ...]) -> Node | None:
        """The numeral that a term is. A formula in the parameters, such as `1 - p`, has no shorter form: it is one."""
        if label.form == "operator" and any(part.constant.__class__ is RationalFunction for part in parts):
            value = self.attempt(label.datum, parts)
            if value.__class__ is RationalFunction:
                node = self.constant(value)
                self.formulas.setdefault(node, (label, parts))
                return node
        return None

    def branch(self, label: Label, test: Node) -> int | None:
        """The one part that is left of a term once its first part is known. Here nothing is dropped."""
        return None

    def attempt(self, name: str, parts: tuple[Node, ...]) -> Any:
        """An operator's result on exact constants; None on anything else, or if it would fail or never return."""
        values = [part.constant for part in parts]
        for value in values:
            if value.__class__ not in EXACT:
                return None
        if name in DIVISIONS and values[1] == 0:
            return None
        try:
            return self.calculate(name, values)
        except PcohError, Exhausted:
            return None

    def calculate(self, name: str, values: Sequence[Any]) -> Any:
        if name in _QUADRATIC and values[0].__class__ is int:
            self.work += values[0].bit_length() * values[1].bit_length() >> 22
        return OPERATORS[name](*values)

    def replace(self, node: Node, index: int, part: Node) -> Node:
        return self.make(node.label, (*node.parts[:index], part, *node.parts[index + 1 :]))

    def substitute(self, node: Node, values: Sequence[Node]) -> Node:
        """The body of a binder, with closed terms for its names. Parts that see none of them are not visited."""
        pending: list[tuple[Node, int, list[Node]]] = []
        depth = 0
        while True:
            while node.reach > depth:
                if not node.parts:
                    node = values[depth - node.reach]
                    break
                pending.append((node, depth, []))
                depth += len(node.label.names[0])
                node = node.parts[0]
            while True:
                if not pending:
                    return node
                parent, depth, done = pending[-1]
                done.append(node)
                index, label = len(done), parent.label
                if index == len(parent.parts):
                    pending.pop()
                    node = self.make(label, tuple(done))
                    continue
                if index == 1 and node.constant is not None and (kept := self.branch(label, node)):
                    pending.pop()
                    index = kept
                node, depth = parent.parts[index], depth + len(label.names[index])
                break
