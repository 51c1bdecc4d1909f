"""What each rule of the grammar builds. A method is given the parts of its rule, words and all."""

from dataclasses import replace
from typing import Any, NamedTuple

from flint import fmpq, fmpz

from pcoh.errors import PcohError, Span
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.lexer import COINS, Word
from pcoh.semantics.syntax.operators import INFIX, PREFIX
from pcoh.semantics.syntax.patterns import Pattern, abstract, split, tuple_pattern, unpack
from pcoh.semantics.syntax.program import Declared
from pcoh.semantics.syntax.terms import Language, Term
from pcoh.semantics.syntax.types import Type

LARGEST_EXPONENT = 10_000


class Written(NamedTuple):
    type: Type
    depth: int
    span: Span


class Binding(NamedTuple):
    """`head parameters : annotation = body`."""

    head: Pattern
    parameters: list[Pattern]
    annotation: Type | None
    body: Term


# A field of `Program`, and what a declaration adds to it.
type Declaration = tuple[str, list[Declared[Any]]]


def _between(first: Any, last: Any) -> Span:
    return Span(first.span.source, first.span.start, last.span.end)


def _written(type: Type, depth: int, span: Span) -> Written:
    if depth > types.DEEPEST_TYPE:
        raise PcohError(f"this type nests deeper than the limit of {types.DEEPEST_TYPE}", span)
    return Written(type, depth, span)


def _named(pattern: Pattern) -> str:
    if pattern.components or pattern.companions or pattern.span.text[0] == "(":
        raise PcohError("a name is expected here", pattern.span)
    return pattern.name


def _value(binding: Binding) -> Term:
    body = binding.body
    if binding.annotation:
        body = t.Annotated(body, binding.annotation, span=_between(binding.head, body))
    body = abstract(binding.parameters, body, _between(binding.head, body))
    return t.Annotated(body, binding.head.annotation, span=body.span) if binding.head.annotation else body


class Builder:
    def __init__(self, language: Language) -> None:
        self.language = language

    def same(self, part: Any) -> Any:
        return part

    operand = dot = same

    def row(self, parts: list[Any] | None = None, *more: Any) -> list[Any]:
        if parts is None:
            return []
        parts += more
        return parts

    declarations = row

    def _list(self, *parts: Any) -> list[Any]:
        items = parts[0] if isinstance(parts[0], list) else []
        items.append(parts[-1])
        return items

    names = constructors = branches = atoms = terms = patterns = fields = types = _list

    def start(self, declarations: list[Declaration], *main: Term) -> list[Declaration]:
        return declarations + [("definitions", [Declared("main", term, term.span)]) for term in main]

    def parameters(self, _: Word, names: list[Word]) -> Declaration:
        return "parameters", [Declared(name.text, None, name.span) for name in names]

    def variables(self, _: Word, names: list[Word], colon: Word, written: Written) -> Declaration:
        return "variables", [Declared(name.text, written.type, _between(name, written)) for name in names]

    def datatype(self, _: Word, name: Word, equals: Word, constructors: list[Declared[Any]]) -> Declaration:
        return "datatypes", [Declared(name.text, tuple(constructors), name.span)]

    def alias(self, _: Word, name: Word, equals: Word, written: Written) -> Declaration:
        return "aliases", [Declared(name.text, written.type, _between(name, written))]

    def definition(self, _: Word, binding: Binding) -> Declaration:
        return "definitions", [Declared(_named(binding.head), _value(binding), binding.head.span)]

    def constructor(self, name: Word, *rest: Any) -> Declared[tuple[Type, ...]]:
        fields = tuple(written.type for written in rest[1]) if rest else ()
        return Declared(name.text, fields, _between(name, rest[-1] if rest else name))

    def binding(self, patterns: list[Pattern], annotation: Type | None, _: Word, body: Term) -> Binding:
        return Binding(patterns[0], patterns[1:], annotation, body)

    def annotation(self, _: Word | None = None, written: Written | None = None) -> Type | None:
        return written.type if written else None

    def term(self, row: list[Word | Term], last: Term) -> Term:
        """Operator-precedence grouping. `waiting` holds each operator, its level and its left operand, if any."""
        if not row:
            return last
        waiting: list[tuple[Word, int, Term | None]] = []
        operand: Term | None = None
        for part in (*row, last):
            if isinstance(part, Term):
                operand = part
            elif operand is None:
                waiting.append((part, PREFIX[part.text], None))
            else:
                _, level, groups = INFIX[part.text]
                while waiting and waiting[-1][1] >= level + (groups == "right"):
                    word, found, left = waiting.pop()
                    if found == level and groups == "neither":
                        raise PcohError("comparisons do not chain; join them with `&&`", part.span)
                    operand = _operate(word, left, operand)
                waiting.append((part, level, operand))
                operand = None
        assert operand is not None
        for word, _level, left in reversed(waiting):
            operand = _operate(word, left, operand)
        return operand

    def function(self, start: Word, patterns: list[Pattern], annotation: Type | None, _: Word, body: Term) -> Term:
        if annotation:
            patterns[-1] = _annotate(patterns[-1], annotation)
        return abstract(patterns, body, _between(start, body))

    def let(self, start: Word, binding: Binding, _: Word, body: Term) -> Term:
        head, span = binding.head, _between(start, body)
        if binding.parameters:
            return t.Let(_named(head), _value(binding), body, span=span)
        bound = binding.body
        for annotation in filter(None, [binding.annotation, head.annotation]):
            if self.language == "cbpv" and not head.components and not isinstance(annotation, (types.F, types.Arrow)):
                annotation = types.F(annotation)
            bound = t.Annotated(bound, annotation, span=_between(head, bound))
        if head.components or head.companions:
            body = unpack(head.components or (head,), body)
            return split([component.name for component in head.components], bound, body, span)
        return t.Let(head.name, bound, body, span=span)

    def let_rec(self, start: Word, rec: Word, binding: Binding, _: Word, body: Term) -> Term:
        return t.LetRec(_named(binding.head), _value(binding), body, span=_between(start, body))

    def conditional(self, start: Word, test: Term, _: Word, then: Term, word: Word, otherwise: Term) -> Term:
        span = _between(start, otherwise)
        if start.text == "if":
            return t.If(test, then, otherwise, span=span)
        return t.Ifz(test, then, None, otherwise, span=span)

    def test(self, start: Word, *parts: Any) -> Term:
        predecessor = parts[5].text if isinstance(parts[5], Word) else None
        return t.Ifz(parts[1], parts[3], predecessor, parts[-2], span=_between(start, parts[-1]))

    def case(self, start: Word, subject: Term, _: Word, branches: list[t.Branch]) -> Term:
        return t.Case(subject, tuple(branches), span=_between(start, branches[-1].body))

    def branch(self, patterns: list[Pattern], _: Word, body: Term) -> t.Branch:
        head, *rest = patterns
        fields = tuple(rest)
        if len(rest) == 1 and rest[0].components and not rest[0].annotation:
            fields = rest[0].components
        inner = unpack(fields, body)
        inner.span = body.span
        return t.Branch(_named(head), tuple(field.name for field in fields), inner, span=head.span)

    def fix_binder(self, start: Word, name: Word, *parts: Any) -> Term:
        annotation, span = parts[1].type if len(parts) > 2 else None, _between(start, parts[-1])
        return t.Fix(t.Lambda(name.text, annotation, parts[-1], span=span), span=span)

    def fix(self, start: Word, function: Term) -> Term:
        return t.Fix(function, span=_between(start, function))

    def force(self, start: Word, value: Term) -> Term:
        return t.Force(value, span=_between(start, value))

    def application(self, atoms: list[Term], *last: Term) -> Term:
        term = atoms[0]
        for argument in (*atoms[1:], *last):
            term = t.Apply(term, argument, span=_between(term, argument))
        return term

    def variable(self, name: Word) -> Term:
        if name.text == "_":
            raise PcohError("`_` stands for a value that is not used; give it a name to use it", name.span)
        return t.Variable(name.text, span=name.span)

    def number(self, word: Word) -> Term:
        if word.text.isdigit():
            return t.Constant(int(fmpz(word.text)), span=word.span)
        mantissa, _, written = word.text.lower().partition("e")
        whole, _, decimals = mantissa.partition(".")
        exponent = fmpz(written.lstrip("+") or "0")
        if abs(exponent) > LARGEST_EXPONENT:
            raise PcohError(f"this exponent is past the limit of {LARGEST_EXPONENT:,}", word.span)
        return t.Constant(fmpz(whole + decimals) * fmpq(10) ** (int(exponent) - len(decimals)), span=word.span)

    def call(self, name: Word, argument: Term) -> Term:
        return t.Apply(self.variable(name), argument, span=_between(name, argument))

    def angled(self, start: Word, term: Term, end: Word) -> Term:
        term.span = _between(start, end)
        return term

    def bracketed(self, start: Word, *parts: Any) -> Term:
        if len(parts) == 1:
            return t.Constant((), span=_between(start, parts[0]))
        (*firsts, term), annotation, end = parts
        for first in reversed(firsts):
            term = t.Pair(first, term, span=_between(first, term))
        if annotation:
            term = t.Annotated(term, annotation)
        elif isinstance(term, t.Variable):
            # The caret for an unknown name belongs under the name.
            return term
        return self.angled(start, term, end)

    def name_pattern(self, name: Word) -> Pattern:
        return Pattern(name.text, name.span)

    def power_pattern(self, name: Word, _: Word, written: Written) -> Pattern:
        return Pattern(name.text, name.span, written.type)

    def unit_pattern(self, start: Word, end: Word) -> Pattern:
        return Pattern(t.generated("u", start.span.start), _between(start, end), types.UNIT)

    def tuple_pattern(self, start: Word, fields: list[Pattern], end: Word) -> Pattern:
        return tuple_pattern(fields, _between(start, end)) if len(fields) > 1 else fields[0]

    def field(self, patterns: list[Pattern], annotation: Type | None) -> Pattern:
        if len(patterns) > 1 and (not annotation or any(pattern.companions for pattern in patterns)):
            raise PcohError("patterns hold names and tuples only; to look deeper, use another `case`", patterns[0].span)
        *companions, last = [_annotate(pattern, annotation) for pattern in patterns] if annotation else patterns
        return replace(last, companions=tuple(companions)) if companions else last

    def binary_type(self, left: Written, symbol: Word, right: Written) -> Written:
        former = types.Arrow if symbol.text == "->" else types.Sum if symbol.text in "+⊕" else types.Product
        return _written(former(left.type, right.type), 1 + max(left.depth, right.depth), _between(left, right))

    def recursive_type(self, start: Word, name: Word, _: Word, body: Written) -> Written:
        return _written(types.Recursive(name.text, body.type), 1 + body.depth, _between(start, body))

    def modal_type(self, start: Word, inner: Written) -> Written:
        type = types.U(inner.type) if start.text == "U" else types.F(inner.type)
        return _written(type, 1 + inner.depth, _between(start, inner))

    def modal_recursive_type(self, start: Word, *parts: Any) -> Written:
        return self.modal_type(start, self.recursive_type(*parts))

    def named_type(self, name: Word) -> Written:
        """Any name but a base type's is `Data` until it is checked."""
        text = {"ι": "nat", "ℕ": "nat", "ℝ": "real", "1": "unit"}.get(name.text, name.text)
        if text[0].isdigit():
            raise PcohError("a type is expected here", name.span)
        return Written(types.BASES.get(text) or types.Data(text), 1, name.span)

    def bracketed_type(self, start: Word, inner: Written, end: Word) -> Written:
        return inner._replace(span=_between(start, end))


def _annotate(pattern: Pattern, annotation: Type) -> Pattern:
    if pattern.annotation not in (None, annotation):
        raise PcohError("this is given two types", pattern.span)
    return replace(pattern, annotation=annotation)


def _bare(term: Term) -> bool:
    """Whether the text of a term ends in a digit, and so not in a bracket."""
    return term.span is not None and term.span.source.text[term.span.end - 1].isdigit()


def _operate(word: Word, left: Term | None, right: Term) -> Term:
    span = _between(left or word, right)
    if left is None:
        if word.text == "-":
            return t.Primitive("negate", (right,), span=span)
        return t.Return(right, span=span) if word.text == "return" else t.Thunk(right, span=span)
    match word.text, left, right:
        # As (flip 1) / 3, `flip 1/3` could mean nothing of use.
        case "/", t.Apply(t.Variable(name) as coin, t.Constant() as top), t.Constant() if name in COINS and _bare(left):
            return t.Apply(coin, t.Primitive("divide", (top, right), span=_between(top, right)), span=span)
    if word.text == ";":
        return t.Sequence(left, right, span=span)
    if word.text == "⊕":
        return t.Choice(left, right, span=span)
    return t.Primitive(INFIX[word.text].name, (left, right), span=span)
