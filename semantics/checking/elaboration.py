"""From drafts to typed terms: one copy of each definition for each type at which it is used."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from flint import fmpq

from pcoh.errors import PcohError, Span, abridged
from pcoh.semantics.checking.coercions import Coercions, typed
from pcoh.semantics.checking.drafts import Coerce, LocalDefinition, Use, shape
from pcoh.semantics.checking.schemes import Scheme
from pcoh.semantics.checking.shapes import Fixed, Formed, Number, Shape, Unknown, find, leaves, within_limits
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.terms import Language, Term, generated
from pcoh.semantics.syntax.traversal import children, rebuild
from pcoh.semantics.syntax.type_printer import show_type
from pcoh.semantics.syntax.types import NAT, REAL, Arrow, Datatypes, Type
from pcoh.trampoline import Recursion, run

# Copies (of definitions, and of the branch `_`) may bring a program to GROWTH times its size, plus SPARE_TERMS.
GROWTH, SPARE_TERMS = 4, 200_000


class Elaboration:
    """`groups` gives the draft of each definition, and the number of the group that it was inferred with."""

    def __init__(
        self, language: Language, datatypes: Datatypes, groups: dict[Scheme, tuple[Term, int]], size: int
    ) -> None:
        self.language, self.datatypes, self.groups = language, datatypes, groups
        self.definitions: dict[str, Term] = {}
        self.copies: dict[Scheme, dict[Type, str]] = {}
        self.uses: dict[str, int] = {}
        self._allowance = GROWTH * size + SPARE_TERMS
        self._coercions, self._tags = Coercions(language), count(2)
        self._wanted: deque[tuple[Scheme, Type, str]] = deque()
        self._wanted_in_group: list[tuple[Scheme, Type, str]] = []
        self._group: int | None = None
        # The copy that is being made: what its unknowns are, which of its numbers are real, and the types found so far.
        self._assigned: dict[Unknown, Type] = {}
        self._raised: set[Number] = set()
        self._resolved: dict[Shape, Type] = {}
        self._ground: dict[Type, bool] = {}

    def complete(self, draft: Term) -> Term:
        """The typed term, with all that it uses now in `definitions`."""
        term = run(self._visit(draft))
        while self._wanted:
            first = self._wanted.popleft()
            self._group, self._wanted_in_group = self.groups[first[0]][1], [first]
            with self._copy(first[0], first[1]):
                while self._wanted_in_group:
                    scheme, _, name = self._wanted_in_group.pop()
                    self.definitions[name] = run(self._visit(self.groups[scheme][0]))
        self._group = None
        return term

    @contextmanager
    def _copy(self, scheme: Scheme, type: Type) -> Iterator[None]:
        assigned, raised, pending = [], [], [(scheme.shape, type)]
        numbers: list[Number] = []
        while pending:
            part, type = pending.pop()
            part = find(part)
            if isinstance(part, Formed):
                pending.extend(zip(part.parts, types.parts(type), strict=True))
            elif isinstance(part, Unknown) and part.level > scheme.level and part not in self._assigned:
                self._assigned[part] = type
                assigned.append(part)
            elif isinstance(part, Number) and type == REAL:
                numbers.append(part)
        while numbers:
            number = numbers.pop()
            if not number.real and number not in self._raised:
                self._raised.add(number)
                raised.append(number)
                numbers.extend(number.above)
        outer, self._resolved = self._resolved, {}
        yield
        self._resolved = outer
        self._raised.difference_update(raised)
        for unknown in assigned:
            del self._assigned[unknown]

    def _type(self, whole: Shape, span: Span | None) -> Type:
        found = find(whole)
        if isinstance(found, Number) and not found.real and not self._raised:
            return NAT
        if not isinstance(found, Formed):
            return self._resolve(found)
        if found not in self._resolved:
            self._allowance -= len(leaves(found, span)) // 50
            within_limits(self._resolve(found), span)
        return self._resolved[found]

    def _resolve(self, part: Shape) -> Type:
        match part := find(part):
            case Number():
                return REAL if part.real or part in self._raised else NAT
            case Unknown():
                return self._assigned.get(part) or (types.F(NAT) if part.computation else NAT)
            case Fixed():
                return part.type
        if part not in self._resolved:
            self._resolved[part] = part.former(*map(self._resolve, part.parts))
        return self._resolved[part]

    def _visit(self, draft: Term) -> Recursion[Term]:
        self._allowance -= 1
        if self._allowance < 0:
            limit = f"{GROWTH} times its size plus {SPARE_TERMS:,} terms"
            copied = "a definition is copied for each type that it is used at, and a branch `_` for each constructor"
            raise PcohError(f"the program grows past the limit of {limit}: {copied}", draft.span)
        type = self._type(shape(draft), draft.span)
        if isinstance(draft, Coerce):
            return self._coercions.coerce(self._leaf(draft.term) or (yield self._visit(draft.term)), type)
        if isinstance(draft, Use):
            return typed(self._use(draft.scheme, type), type, draft.span)
        if isinstance(draft, LocalDefinition):
            return (yield self._local(draft))  # type: ignore[no-any-return]
        parts = []
        for _, child in children(draft):
            parts.append(self._leaf(child) or (yield self._visit(child)))
        term = rebuild(draft, parts)
        term.type = type
        if isinstance(term, t.Primitive):
            return self._finish_primitive(term)
        return self._finish(term) if parts else term

    def _leaf(self, draft: Term) -> Term | None:
        """Most terms are variables and constants, which are not worth a generator."""
        if not isinstance(draft, (t.Variable, t.Constant)):
            return None
        self._allowance -= 1
        return typed(rebuild(draft, ()), self._type(shape(draft), draft.span), draft.span)

    def _use(self, scheme: Scheme, type: Type) -> Term:
        copies = self.copies.setdefault(scheme, {})
        if type not in copies:
            tag = next(self._tags) if scheme.local else len(copies) + 1
            copies[type] = name = generated(scheme.name, tag) if copies else scheme.name
            if not scheme.local:
                queue = self._wanted_in_group if self.groups[scheme][1] == self._group else self._wanted
                queue.append((scheme, type, name))
        if scheme.local:
            return t.Variable(copies[type])
        self.uses[copies[type]] = self.uses.get(copies[type], 0) + 1
        return t.Defined(copies[type])

    def _local(self, draft: LocalDefinition) -> Recursion[Term]:
        """The copy that keeps the name is innermost, so that it captures nothing in the others."""
        body: Term = yield self._visit(draft.body)
        scheme = draft.scheme
        for type, name in [*self.copies.pop(scheme, {}).items()] or [
            (self._type(scheme.shape, draft.span), scheme.name)
        ]:
            with self._copy(scheme, type):
                bound = yield self._visit(draft.bound)
            if self.language == "ppcf" and not isinstance(bound.type, Arrow):
                # A recursive definition is by name at every type, and `Let` is not.
                function = typed(t.Lambda(name, bound.type, body), Arrow(bound.type, body.type), draft.span)
                body = typed(t.Apply(function, bound), body.type, draft.span)
            else:
                body = typed(t.Let(name, bound, body), body.type, draft.span)
        return body

    def _finish_primitive(self, term: t.Primitive) -> Term:
        match term.name, term.arguments:
            case "subtract", _ if term.type == NAT:
                term.name = "monus"
            case "negate", (t.Constant(fmpq() as value),):
                return typed(t.Constant(-value), REAL, term.span)
            case "equal" | "unequal", (operand, _):
                self._require_ground(operand.type, "only values of ground type can be compared", term.span)
            case "norm", (operand,):
                self._require_ground(_returned(operand.type), "`norm` takes a term of ground type", operand.span)
        return term

    def _finish(self, term: Term) -> Term:
        """What depends on the types being known."""
        match term:
            case t.Lambda():
                term.annotation = types.parts(term.type)[0]
            case t.Sequence(first, _):
                message = "what comes before `;` must be of ground type (is an argument missing?)"
                self._require_ground(_returned(first.type), message, first.span)
            case t.Pair() if self.language == "ppcf":
                self._require_ground(term.type, "in pPCF a pair holds ground types only", term.span)
            case t.LetPair(_, _, bound, _) if self.language == "ppcf":
                self._require_ground(bound.type, "in pPCF a pair holds ground types only", bound.span)
            case t.Fix(function) if self.language == "cbv" and not isinstance(function, t.Lambda):
                term.function = self._expanded(function, term.type)
        return term

    def _expanded(self, function: Term, type: Type) -> Term:
        """By value, `fix M` is `fix (\\f. M (\\x. f x))`, so that M is given a value."""
        span = function.span
        itself = self._coercions.variable("f", type, span)
        argument: Term = itself
        if isinstance(type, Arrow):
            x = self._coercions.variable("x", type.domain, span)
            argument = typed(t.Lambda(x.name, type.domain, typed(t.Apply(itself, x), type.codomain, span)), type, span)
        body = typed(t.Apply(function, argument), type, span)
        return typed(t.Lambda(itself.name, type, body), function.type, span)

    def _require_ground(self, type: Type, message: str, span: Span | None) -> None:
        if type not in self._ground:
            self._ground[type] = types.is_ground(type, self.datatypes)
        if not self._ground[type]:
            raise PcohError(f"{message}, but the type here is {abridged(show_type(type), 300)}", span)


def _returned(type: Type) -> Type:
    return type.value if isinstance(type, types.F) else type
