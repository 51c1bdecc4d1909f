"""Type inference: one rule for each form, the same in the three languages but for the sorts of pCBPV."""

from flint import fmpq

from pcoh.errors import PcohError
from pcoh.semantics.checking import applications, cases, shapes
from pcoh.semantics.checking.context import Context
from pcoh.semantics.checking.drafts import Coerce, LocalDefinition, draft, shape
from pcoh.semantics.checking.schemes import Scheme
from pcoh.semantics.checking.shapes import Blame, Number, Shape, Unknown, find, formed, shape_of
from pcoh.semantics.primitives import EFFECTS
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.terms import Term
from pcoh.trampoline import Recursion

_CONSTANTS: dict[type, Shape] = {int: shapes.NAT, bool: shapes.BOOL, tuple: shapes.UNIT, fmpq: shapes.REAL}


class Inference(Context):
    def visit(self, term: Term, expected: Shape | None, value: bool = False) -> Recursion[Term]:
        self.size += 1
        if isinstance(term, (t.Variable, t.Apply)):
            return applications.application(self, term, expected, value)
        if isinstance(term, t.Primitive):
            self.sort(term, term.name not in EFFECTS, value)
            return applications.primitive(self, term, expected)
        if isinstance(term, t.Annotated):
            return self._annotated(term, expected, value)
        self.sort(term, isinstance(term, (t.Constant, t.Pair, t.Construct, t.Thunk)), value)
        match term:
            case t.Let(_, bound, _) if not _is_function(bound):
                return self._let(term, expected)
            case t.Let() | t.LetRec():
                return self._local_definition(term, expected)
            case t.Lambda():
                return self._lambda(term, expected)
            case t.Fix():
                return self._fix(term, expected)
            case t.Construct():
                return applications.construct(self, term, expected)
            case t.LetPair():
                return cases.let_pair(self, term, expected)
            case t.Case():
                return cases.case(self, term, expected)
        return self._simple(term, expected)

    def _simple(self, term: Term, expected: Shape | None) -> Recursion[Term]:
        span = term.span
        match term:
            case t.Constant(value):
                return self.fit(draft(t.Constant(value), _CONSTANTS[value.__class__], span), expected)
            case t.Omega():
                return draft(t.Omega(), self.result(expected), span)
            case t.If(test, then, otherwise):
                test, result = (yield self.visit(test, None, True)), self.result(expected)
                hint = "to test a nat for 0, use `ifz`" if isinstance(find(shape(test)), Number) else ""
                test = self.fit(test, shapes.BOOL, hint)
                then, otherwise = (yield self.visit(then, result)), (yield self.visit(otherwise, result))
                return draft(t.If(test, then, otherwise), result, span)
            case t.Ifz(test, zero, name, positive):
                test, result = (yield self.visit(test, None, True)), self.result(expected)
                test = self.fit(test, shapes.NAT, "to test a bool, use `if`" * (find(shape(test)) == shapes.BOOL))
                zero = yield self.visit(zero, result)
                positive = yield self.under([(name, shapes.NAT)] if name else [], self.visit(positive, result))
                return draft(t.Ifz(test, zero, name and self.renamed(name), positive), result, span)
            case t.Choice(left, right):
                result = self.result(expected)
                return draft(
                    t.Choice((yield self.visit(left, result)), (yield self.visit(right, result))), result, span
                )
            case t.Sequence(first, second):
                first = yield self.visit(first, None)
                self.returned(first)
                second = yield self.visit(second, expected)
                return draft(t.Sequence(first, second), shape(second), span)
            case t.Pair(left, right):
                parts = self.parts(expected or self.solver.unknown(), types.Product, span) or (None, None)
                left, right = (yield self.visit(left, parts[0], True)), (yield self.visit(right, parts[1], True))
                return self._made(t.Pair(left, right), types.Product, [left, right], term, expected, parts[0])
            case t.Thunk(inner) | t.Return(inner):
                former = types.U if isinstance(term, t.Thunk) else types.F
                (part,) = (self.parts(expected, former, span) if expected else None) or (None,)
                inner = yield self.visit(inner, part, former is types.F)
                return self._made(term.__class__(inner), former, [inner], term, expected, part)
            case t.Force(inner):
                inner = yield self.visit(inner, None, True)
                (computation,) = self.apart(inner, types.U, "only a thunk can be forced")
                return self.fit(draft(t.Force(inner), computation, span), expected)
        raise PcohError("this term is already typed; check its text instead", span)

    def _made(self, new: Term, former: type, parts: list[Term], old: Term, expected: Shape | None, met: object) -> Term:
        """`new`, made of `parts`, which have already `met` their share of what is expected, or else have not."""
        if met and expected:
            return draft(new, expected, old.span)
        return self.fit(draft(new, formed(former, *map(shape, parts)), old.span), expected)

    def _annotated(self, term: t.Annotated, expected: Shape | None, value: bool) -> Recursion[Term]:
        written = shape_of(self.declarations.read(term.annotation, term.span, computation=not value))
        # Before the term is visited, so that recursive calls in it know the type.
        if expected:
            self.solver.flow(Blame(term.span, written, expected))
        inner: Term = yield self.visit(term.term, written, value)
        return draft(Coerce(inner), expected, term.span) if expected else inner

    def _lambda(self, term: t.Lambda, expected: Shape | None) -> Recursion[Term]:
        domain, codomain = (self.parts(expected, types.Arrow, term.span) if expected else None) or (None, None)
        if term.annotation:
            written = shape_of(self.declarations.read(term.annotation, term.span))
            if domain and isinstance(find(domain), Unknown):
                self.solver.unify(Blame(term.span, written, domain))
            domain = written
        domain = domain or self.solver.unknown()
        body = yield self.under([(term.name, domain)], self.visit(term.body, codomain))
        function = t.Lambda(self.renamed(term.name), None, body)
        draft(function, formed(types.Arrow, domain, shape(body)), term.span)
        if expected and codomain and not term.annotation:
            return draft(function, expected, term.span)
        return self.fit(function, expected)

    def _fix(self, term: t.Fix, expected: Shape | None, forced: bool = False) -> Recursion[Term]:
        function, result = term.function, self.result(None)
        itself = formed(types.U, result) if self.sorted else result
        whole = formed(types.Arrow, itself, result)
        if isinstance(function, t.Lambda):
            if function.annotation:
                written = shape_of(self.declarations.read(function.annotation, function.span))
                self.solver.unify(Blame(function.span, written, itself))
            body = yield self.under([(function.name, itself)], self.visit(function.body, result), forced)
            function = draft(t.Lambda(self.renamed(function.name), None, body), whole, function.span)
        else:
            function = yield self.visit(function, whole)
        return self.fit(draft(t.Fix(function), result, term.span), expected)

    def _let(self, term: t.Let, expected: Shape | None) -> Recursion[Term]:
        bound = yield self.visit(term.bound, None)
        body = yield self.under([(term.name, self.returned(bound))], self.visit(term.body, expected))
        return draft(t.Let(self.renamed(term.name), bound, body), shape(body), term.span)

    def _local_definition(self, term: t.Let | t.LetRec, expected: Shape | None) -> Recursion[Term]:
        """Only a function may have several types: each takes a copy of it, and copying a function runs nothing."""
        general, span = _is_function(term.bound), term.bound.span
        if general:
            self.solver.enter()
        if isinstance(term, t.LetRec):
            bound = yield self._fix(
                t.Fix(t.Lambda(term.name, None, term.bound, span=span), span=span), None, self.sorted
            )
        else:
            bound = yield self.visit(term.bound, self.result(None))
        if general:
            self.solver.leave()
        named = shape(bound)
        if self.sorted:
            named = formed(types.U, named)
            bound = draft(t.Return(draft(t.Thunk(bound), named, span)), formed(types.F, named), span)
        scheme = Scheme(self.renamed(term.name), named, self.solver.level, local=True, complete=general)
        body = yield self.under([(term.name, scheme)], self.visit(term.body, expected), self.sorted)
        return draft(LocalDefinition(scheme, bound, body), shape(body), term.span)


def _is_function(term: Term) -> bool:
    while isinstance(term, t.Annotated):
        term = term.term
    return isinstance(term, t.Lambda)
