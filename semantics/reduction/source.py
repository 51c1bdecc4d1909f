"""From a typed program to terms up to renaming, and back."""

from collections import defaultdict
from typing import Any

from flint import fmpq

from pcoh.algebra.rational import RationalFunction, Symbol
from pcoh.semantics.primitives import OPERATORS
from pcoh.semantics.reduction.languages import LANGUAGES
from pcoh.semantics.reduction.nodes import Form, Node, Store
from pcoh.semantics.reduction.rules import Rules
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax import types
from pcoh.trampoline import Recursion, run

# The terms that bind nothing and hold nothing but their parts.
_PLAIN: dict[type[t.Term], Form] = {
    **{t.Apply: "apply", t.Fix: "fix", t.Pair: "pair", t.If: "if", t.Choice: "choice", t.Sequence: "sequence"},
    **{t.Omega: "omega", t.Thunk: "thunk", t.Force: "force", t.Return: "return"},
}
_CLASSES: dict[Form, Any] = {form: kind for kind, form in _PLAIN.items()}


def start(program: t.TypedProgram, store: Store) -> tuple[Rules, Node]:
    """The rules of the program's language, with its definitions; and its main term."""
    rules = LANGUAGES[program.language](store)
    reader = _Reader(rules, symbolic=bool(program.parameters))
    for name, body in program.definitions.items():
        rules.definitions[name] = run(reader.read(body))
    main = run(reader.read(program.main))
    store.work = 0
    return rules, main


class _Reader:
    def __init__(self, rules: Rules, symbolic: bool) -> None:
        self.rules, self.store, self.symbolic = rules, rules.store, symbolic
        self.levels: defaultdict[str, list[int]] = defaultdict(list)
        self.depth = 0
        self.variables: dict[tuple[object, int], Node] = {}

    def read(self, term: t.Term) -> Recursion[Node]:
        match term:
            case t.Variable(name) if self.levels[name]:
                label, reach = self.rules.label("bound", term.type), self.depth - self.levels[name][-1]
                return self.variables.setdefault((label.key, reach), Node(label, (), reach, False))
            case t.Constant(value):
                return self.store.constant(value)
            case t.Parameter(name):
                node = self.store.constant(RationalFunction.of(Symbol(name, "parameter")))
                self.store.formulas[node] = (self.rules.label("constant", types.REAL, datum=name), ())
                return node
        form, datum, scopes = _shape(term)
        read = []
        for names, part in scopes:
            for name in names:
                self.levels[name].append(self.depth)
                self.depth += 1
            read.append((yield self.read(part)))
            for name in names:
                self.levels[name].pop()
                self.depth -= 1
        parts = tuple(read)
        self.rules.scores |= (form, datum) == ("effect", "score")
        span = term.span if self._can_fail(form, datum, parts) else None
        label = self.rules.label(form, term.type, parts, datum, tuple(names for names, _ in scopes), span)
        return self.store.make(label, parts)

    def _can_fail(self, form: Form, name: Any, parts: tuple[Node, ...]) -> bool:
        """Such a term keeps its place, and so is not identified with its copies elsewhere."""
        if form == "operator":
            return self.symbolic and name != "succ"
        if form == "effect" and name in ("coin", "flip"):
            return not (isinstance(parts[0].constant, fmpq) and 0 <= parts[0].constant <= 1)
        return form == "effect" and name != "assume"


def _shape(term: t.Term) -> tuple[Form, Any, list[tuple[tuple[str, ...], t.Term]]]:
    """A term's form, its datum, and each part with the names that are bound in it."""
    match term:
        case t.Variable(name):
            return "free", name, []
        case t.Defined(name):
            return "defined", name, []
        case t.Lambda(name, _, body):
            return "lambda", None, [((name,), body)]
        case t.Let(name, bound, body):
            return "let", None, [((), bound), ((name,), body)]
        case t.LetPair(left, right, bound, body):
            return "split", None, [((), bound), ((left, right), body)]
        case t.Ifz(test, zero, predecessor, positive):
            return "ifz", None, [((), test), ((), zero), (() if predecessor is None else (predecessor,), positive)]
        case t.Primitive(name, arguments):
            return "operator" if name in OPERATORS else "effect", name, [((), part) for part in arguments]
        case t.Construct(name, arguments):
            return "construct", name, [((), part) for part in arguments]
        case t.Case(subject, branches):
            constructors = tuple(branch.constructor for branch in branches)
            return "case", constructors, [((), subject), *((branch.names, branch.body) for branch in branches)]
    fields: tuple[str, ...] = term.__match_args__
    return _PLAIN[term.__class__], None, [((), getattr(term, field)) for field in fields]


class Writer:
    """Gives bound variables their names back, changing a name only where it could capture."""

    def __init__(self, program: t.TypedProgram, store: Store) -> None:
        self.store = store
        self.reserved = {*program.definitions, *program.parameters, *(name for name, _ in program.variables)}
        self.closed: dict[Node, t.Term] = {}

    def term(self, node: Node) -> t.Term:
        return run(self._write(node, [], {}))

    def _write(self, node: Node, scope: list[str], taken: dict[str, int]) -> Recursion[t.Term]:
        """`taken` has the names in scope, each with the last number that was put after it."""
        if node in self.closed:
            return self.closed[node]
        if not node.reach:
            scope, taken = [], {}
        label, parts = self.store.formulas.get(node, (node.label, node.parts))
        written, binders = [], []
        for names, part in zip(label.names, parts, strict=True):
            fresh = tuple(self._fresh(name, taken) for name in names)
            scope += fresh
            written.append((yield self._write(part, scope, taken)))
            for _ in fresh:
                del taken[scope.pop()]
            binders.append(fresh)
        term: t.Term
        match label.form:
            case "constant":
                term = t.Parameter(label.datum) if label.datum else t.Constant(node.constant)
            case "bound":
                term = t.Variable(scope[-node.reach])
            case "free":
                term = t.Variable(label.datum)
            case "defined":
                term = t.Defined(label.datum)
            case "lambda":
                term = t.Lambda(binders[0][0], types.parts(types.unfold(label.type))[0], written[0])
            case "let":
                term = t.Let(binders[1][0], written[0], written[1])
            case "split":
                term = t.LetPair(binders[1][0], binders[1][1], written[0], written[1])
            case "ifz":
                term = t.Ifz(written[0], written[1], binders[2][0] if binders[2] else None, written[2])
            case "operator" | "effect":
                term = t.Primitive(label.datum, tuple(written))
            case "construct":
                term = t.Construct(label.datum, tuple(written))
            case "case":
                term = t.Case(written[0], tuple(map(t.Branch, label.datum, binders[1:], written[1:], strict=True)))
            case form:
                term = _CLASSES[form](*written)
        term.type, term.span = label.type, label.span
        if not node.reach:
            self.closed[node] = term
        return term

    def _fresh(self, name: str, taken: dict[str, int]) -> str:
        fresh, number = name, taken.get(name, 0)
        while fresh in taken or fresh in self.reserved:
            number += 1
            fresh = f"{name}{number}"
        if name in taken:
            taken[name] = number
        taken[fresh] = 0
        return fresh
