"""What the rules of inference share: the names in scope, and the ways to meet an expected shape."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from flint import fmpq

from pcoh.errors import PcohError, Span
from pcoh.semantics.checking.declarations import Declarations
from pcoh.semantics.checking.drafts import Coerce, draft, shape
from pcoh.semantics.checking.schemes import Scheme
from pcoh.semantics.checking.shapes import Blame, Fixed, Formed, Number, Shape, Unknown, find, formed, shape_of
from pcoh.semantics.checking.solver import Solver, mismatch, order
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.program import Program
from pcoh.semantics.syntax.terms import Term, generated
from pcoh.trampoline import Recursion


class Bound(NamedTuple):
    """A name in scope. In pCBPV a local definition is a thunk, and `forced` lets it stand for its computation."""

    name: str
    meaning: Shape | Scheme
    forced: bool = False


class Context(ABC):
    """In pCBPV `value` says which sort of term is wanted; in the other two languages there is one sort."""

    def __init__(self, program: Program, settings: Mapping[str, fmpq], solver: Solver) -> None:
        self.language, self.solver = program.language, solver
        self.sorted = program.language == "cbpv"
        self.declarations = Declarations(program)
        self.parameters = {parameter.name: settings.get(parameter.name) for parameter in program.parameters}
        self.scope = {name: Bound(name, shape_of(type)) for name, type in self.declarations.variables.items()}
        self.schemes: dict[str, Scheme] = {}
        self.size = 0

    @abstractmethod
    def visit(self, term: Term, expected: Shape | None, value: bool = False) -> Recursion[Term]:
        """The draft of `term`, of the expected shape if there is one."""

    def renamed(self, name: str) -> str:
        """No binder may capture a `var`, which is free in the definitions."""
        return generated(name, "bound") if name in self.declarations.variables else name

    def under(
        self, names: Sequence[tuple[str, Shape | Scheme]], call: Recursion[Term], forced: bool = False
    ) -> Recursion[Term]:
        hidden = [(name, self.scope.get(name)) for name, _ in names]
        for name, meaning in names:
            self.scope[name] = Bound(self.renamed(name), meaning, forced)
        result: Term = yield call
        for name, outer in hidden:
            if outer:
                self.scope[name] = outer
            else:
                self.scope.pop(name, None)
        return result

    def fit(self, term: Term, expected: Shape | None, hint: str = "") -> Term:
        if expected is None:
            return term
        actual, wanted = find(shape(term)), find(expected)
        if actual is wanted:
            return term
        if not (isinstance(actual, Number) and isinstance(wanted, Number) and order(actual, wanted)):
            self.solver.flow(Blame(term.span, shape(term), expected, hint))
        return term if isinstance(find(expected), Fixed) else draft(Coerce(term), expected, term.span)

    def result(self, expected: Shape | None) -> Shape:
        """The one shape of all the branches of a computation."""
        return expected or self.solver.unknown(self.sorted)

    def returning(self, result: Shape) -> Shape:
        return formed(types.F, result) if self.sorted else result

    def parts(self, whole: Shape, former: Callable[..., types.Type], span: Span | None) -> tuple[Shape, ...] | None:
        """The parts of `whole` if it is, or can now become, made with `former`."""
        head = self.solver.head(whole, span)
        if isinstance(head, Unknown):
            self.solver.unify(Blame(span, head, self._blank(former)))
            head = find(head)
        return head.parts if isinstance(head, Formed) and head.former is former else None

    def apart(self, term: Term, former: Callable[..., types.Type], hint: str = "") -> tuple[Shape, ...]:
        """The parts of the shape of a draft, which must be made with `former`."""
        parts = self.parts(shape(term), former, term.span)
        if parts is None:
            raise mismatch(Blame(term.span, shape(term), self._blank(former), hint))
        return parts

    def returned(self, term: Term) -> Shape:
        """The shape of what a draft gives when it is run."""
        return self.apart(term, types.F, "is an argument missing?")[0] if self.sorted else shape(term)

    def _blank(self, former: Callable[..., types.Type]) -> Formed:
        sorts = {types.U: [True], types.F: [False], types.Arrow: [False, True]}.get(former, [False, False])  # type: ignore[call-overload]
        return Formed(former, tuple(self.solver.unknown(self.sorted and sort) for sort in sorts))

    def sort(self, term: Term, is_value: bool, value: bool, advice: str = "return") -> None:
        if self.sorted and value and not is_value:
            message = "a value is needed here; did you mean `thunk`? To use the result, run it first with `let`"
            raise PcohError(message, term.span)
        if self.sorted and is_value and not value:
            raise PcohError(f"a computation is needed here, and this is a value; did you mean `{advice}`?", term.span)
