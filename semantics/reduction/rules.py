"""The rules that the three languages have in common, and the search for the next redex."""

from abc import ABC, abstractmethod
from collections.abc import Container
from dataclasses import dataclass
from typing import Any, Literal

from pcoh.errors import PcohError, Span
from pcoh.semantics.primitives import DIVISIONS
from pcoh.semantics.reduction.nodes import EXACT, Form, Label, Node, Store
from pcoh.semantics.syntax.types import Type
from pcoh.trampoline import Recursion, run

# What a definition needs first in order to become a value.
type Need = Literal["nothing", "a step", "itself"]


@dataclass(slots=True)
class Effect:
    """A redex that the rules leave to their caller, who answers with `Rules.resume`.

    It is a primitive that is not an operator, a fair `choice`, or a use of a constant that is not exact.
    The arguments are Python values, except that of `norm`, which is a term.
    """

    name: str
    arguments: tuple[Any, ...]
    redex: Node

    @property
    def span(self) -> Span | None:
        return self.redex.label.span


@dataclass(eq=False, repr=False, slots=True)
class Frame:
    """An evaluation context: `node` waits for its part `index`, inside `outer`."""

    node: Node
    index: int
    outer: Frame | None


def hole(node: Node) -> int | None:
    """The part of a term in which its next step happens; None if it is the redex, or a value."""
    for index in node.label.strict:
        if not node.parts[index].is_value:
            return index
    return None


class Rules(ABC):
    """A language says where reduction happens (`strict`), and has its own arms of `contract`."""

    values: frozenset[Form] = frozenset({"constant", "lambda", "pair", "construct"})

    def __init__(self, store: Store) -> None:
        self.store = store
        self.definitions: dict[str, Node] = {}
        self.scores = False  # whether a run's weight can pass 1
        self._needs: dict[str, Need] = {}
        self._keys: dict[tuple[Any, ...], int] = {}
        self._types: dict[int, tuple[Type, int]] = {}
        self._labels: dict[tuple[Form, int], Label] = {}

    @abstractmethod
    def strict(self, form: Form, parts: tuple[Node, ...]) -> tuple[int, ...]:
        """The parts of a term that are reduced to values before it is, in order."""
        match form:
            case "let" | "split" | "ifz" | "if" | "case" | "sequence":
                return (0,)
            case "pair" | "construct" | "operator" | "effect":
                return tuple(range(len(parts)))
        return ()

    @abstractmethod
    def contract(self, redex: Node) -> Node | Effect | None:
        """One step of a term whose strict parts are values. None if it has to look at a free variable."""
        label, parts = redex.label, redex.parts
        match label.form:
            case "sequence":  # V; N → N
                return parts[1]
            case "choice":  # M ⊕ N →½ M, →½ N
                return Effect("choice", (), redex)
            case "omega":  # Ω → Ω
                return redex
            case "effect" if not label.strict:
                return Effect(label.datum, parts, redex)
            case _ if not parts or parts[0].label.form == "free":
                return None
            case "if":  # if true then M else N → M, if false then M else N → N
                return parts[1] if parts[0].constant else parts[2]
            case "ifz" if parts[0].constant == 0:  # ifz(0, M, z·N) → M
                return parts[1]
            case "ifz" if not label.names[2]:  # ifz(n+1, M, N) → N
                return parts[2]
            case "ifz":  # ifz(n+1, M, z·N) → N[n/z]
                return self.store.substitute(parts[2], (self.store.constant(parts[0].constant - 1),))
            case "split":  # let (x, y) = (V, W) in N → N[V/x, W/y]
                return self.store.substitute(parts[1], parts[0].parts)
            case "case" if parts[0].constant is not None:
                return Effect("case", (parts[0].constant,), redex)
            case "case":  # case C(V…) of … C(x…) -> N … → N[V…/x…]
                return self.store.substitute(parts[1 + label.datum.index(parts[0].label.datum)], parts[0].parts)
            case "operator" if (
                parts[0].constant is None or parts[-1].constant is None
            ):  # V = W → true or false, on pairs and data
                return self._compare(redex) if label.datum in ("equal", "unequal") else None
            case _ if any(part.constant is None for part in parts):
                return None
            case "operator":  # succ n → n+1, and the like
                return self._operate(redex)
            case _ if label.datum == "assume":  # assume true → (), assume false → Ω
                return self.result(redex, self.store.constant(())) if parts[0].constant else self.omega(redex)
        return Effect(label.datum, tuple(part.constant for part in parts), redex)

    def result(self, effect: Node, value: Node) -> Node:
        """The term that an effect becomes when it gives `value`."""
        return value

    def resume(self, effect: Effect, value: Any) -> Node:
        """What an effect's redex becomes, given its result: a Python value or a term; for `choice`, 0 or 1."""
        if effect.name == "choice":
            return effect.redex.parts[int(value)]
        node = value if isinstance(value, Node) else self.store.constant(value)
        return self.result(effect.redex, node) if effect.redex.label.form == "effect" else node

    def omega(self, like: Node) -> Node:
        return self.build("omega", like.label.type)

    def _operate(self, redex: Node) -> Node | Effect:
        name, values = redex.label.datum, tuple([part.constant for part in redex.parts])
        if any(value.__class__ not in EXACT for value in values):
            return Effect(name, values, redex)
        if name in DIVISIONS and values[1] == 0:
            return self.omega(redex)
        return self.store.constant(self._calculate(name, values, redex))

    def _calculate(self, name: str, values: tuple[Any, ...], redex: Node) -> Any:
        try:
            return self.store.calculate(name, values)
        except PcohError as error:
            raise PcohError(error.message, redex.label.span) from None

    def _compare(self, redex: Node) -> Node | Effect | None:
        equal = redex.label.datum == "equal"
        pending, seen = [redex.parts], set()
        inexact = []
        while pending:
            self.store.work += 1
            a, b = pair = pending.pop()
            if pair in seen:
                continue
            seen.add(pair)
            if "free" in (a.label.form, b.label.form):
                return None
            if a.constant is None and b.constant is None:
                if a.label.datum != b.label.datum:
                    return self.store.constant(not equal)
                pending += reversed(list(zip(a.parts, b.parts, strict=True)))
            elif a.constant.__class__ not in EXACT or b.constant.__class__ not in EXACT:
                inexact.append((a.constant, b.constant))
            elif not self._calculate("equal", (a.constant, b.constant), redex):
                return self.store.constant(not equal)
        if inexact:
            return Effect(redex.label.datum, tuple(zip(*inexact, strict=True)), redex)
        return self.store.constant(equal)

    # The search for a redex.

    def focus(self, node: Node, context: Frame | None, stops: Container[Node] = ()) -> tuple[Node, Frame | None]:
        """The same term as a redex, a definition or one of `stops` in its context; or as a value, in none.

        It starts where the last step ended, so a run never walks its context twice.
        """
        while True:
            if node.is_value:
                if context is None:
                    return node, None
                node, context = self.store.replace(context.node, context.index, node), context.outer
                continue
            index = hole(node)
            if index is None or node in stops:
                return node, context
            node, context = node.parts[index], Frame(node, index, context)

    def redex(self, node: Node, context: Frame | None = None) -> tuple[Node, Frame | None]:
        """As `focus`, reading a definition as its body."""
        node, context = self.focus(node, context)
        while node.label.form == "defined":
            node, context = self.focus(self.unfold(node), context)
        return node, context

    def plug(self, node: Node, context: Frame | None) -> Node:
        while context is not None:
            node, context = self.store.replace(context.node, context.index, node), context.outer
        return node

    def hollow(self, node: Node, index: int) -> Node:
        """A term with a part left out: what a frame is, whatever ran in it."""
        return self.store.replace(node, index, self.omega(node.parts[index]))

    def unfold(self, defined: Node) -> Node:
        """A definition's body; or Ω if it needs itself before any step is made, as `def f = succ f` does."""
        name = defined.label.datum
        if name not in self._needs:
            run(self._need(defined))
        return self.omega(defined) if self._needs[name] == "itself" else self.definitions[name]

    def _need(self, node: Node) -> Recursion[Need]:
        if node.is_value:
            return "nothing"
        if node.label.form == "defined":
            name = node.label.datum
            if name not in self._needs:
                self._needs[name] = "itself"
                self._needs[name] = yield self._need(self.definitions[name])
            return self._needs[name]
        for index in node.label.strict:
            need: Need = yield self._need(node.parts[index])
            if need != "nothing":
                return need
        return "nothing" if node.label.canonical else "a step"

    # Labels.

    def label(
        self,
        form: Form,
        type: Type,
        parts: tuple[Node, ...] = (),
        datum: Any = None,
        names: tuple[tuple[str, ...], ...] = (),
        span: Span | None = None,
    ) -> Label:
        names = names or ((),) * len(parts)
        strict = () if (form, datum) == ("effect", "norm") else self.strict(form, parts)
        place = span and (span.start, span.end)
        key = (form, self._number(type), datum, tuple(map(len, names)), strict, place)
        number = self._keys.setdefault(key, len(self._keys))
        return Label(number, form, type, datum, names, strict, form in self.values, span)

    def build(self, form: Form, type: Type, *parts: Node) -> Node:
        """A term that a rule makes up."""
        label = self._labels.get((form, id(type)))
        if label is None:
            label = self._labels[form, id(type)] = self.label(form, type, parts)
        return self.store.make(label, parts)

    def _number(self, type: Type) -> int:
        """One number for equal types, which are slow to hash."""
        if id(type) not in self._types:
            self._types[id(type)] = (type, self._keys.setdefault((type,), len(self._keys)))
        return self._types[id(type)][1]
