"""Terms and programs as text that reads back as the same thing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from typing import Any

from flint import fmpq, fmpz

from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.lexer import CALLED
from pcoh.semantics.syntax.naming import Kind, choose_names
from pcoh.semantics.syntax.notation import TEXT, Notation, decimal
from pcoh.semantics.syntax.operators import (
    APPLICATION,
    ATOM,
    BINDER,
    INFIX,
    NEGATION,
    PRODUCT,
    RETURN,
    SEQUENCE,
    SYMBOLS,
)
from pcoh.semantics.syntax.program import Declared, Program
from pcoh.semantics.syntax.terms import Language, Term, TypedProgram
from pcoh.semantics.syntax.traversal import transform
from pcoh.semantics.syntax.types import UNIT

# Text, a term with the loosest level that needs no brackets there, or several pieces in a row.
type Piece = str | tuple[Term, int] | list[Piece]
# The level of a `case`, which is a binder that also takes any branch that follows it.
_CASE = BINDER - 1


def show(item: Term | Program | TypedProgram, language: Language = "ppcf") -> str:
    """A program knows its language. For a term, `language` says which names are keywords."""
    return "\n".join(lines(item, TEXT, language))


def lines(item: Term | Program | TypedProgram, notation: Notation, language: Language = "ppcf") -> list[str]:
    if isinstance(item, Term):
        return lines(Program(language, definitions=(Declared("main", item),)), notation)
    typed = isinstance(item, TypedProgram)
    program = _untyped(item) if isinstance(item, TypedProgram) else item
    # Before typing, a definition is named by a variable.
    defined: Kind = "definition" if typed else "variable"
    declared: list[tuple[Kind, str]] = [
        *(("parameter" if typed else "variable", each.name) for each in program.parameters),
        *(("variable", each.name) for each in program.variables),
        *(("constructor", each.name) for datatype in program.datatypes for each in datatype.meaning),
        *((defined, each.name) for each in program.definitions),
    ]
    printer = _Printer(
        notation, choose_names((each.meaning for each in program.definitions), declared, program.language)
    )
    return [printer.write(piece) for piece in printer.program(program, typed)]


def _untyped(program: TypedProgram) -> Program:
    definitions = dict(program.definitions)
    if "main" not in definitions:
        definitions["main"] = program.main
    elif not (isinstance(program.main, t.Defined) and program.main.name == "main"):
        return _untyped(_with_main_renamed(program))
    return Program(
        program.language,
        parameters=tuple(Declared(name, None) for name in program.parameters),
        variables=tuple(Declared(*variable) for variable in program.variables),
        datatypes=tuple(
            Declared(name, tuple(Declared(*constructor) for constructor in constructors.items()))
            for name, constructors in program.datatypes.items()
        ),
        definitions=tuple(Declared(*definition) for definition in definitions.items()),
    )


def _with_main_renamed(program: TypedProgram) -> TypedProgram:
    """After a step of reduction, the definition `main` is no longer the program."""
    name = t.generated("main", "defined")

    def rename(term: Term) -> Term:
        return transform(term, lambda x: t.Defined(name) if isinstance(x, t.Defined) and x.name == "main" else x)

    definitions = {name if key == "main" else key: rename(body) for key, body in program.definitions.items()}
    return replace(program, definitions=definitions, main=rename(program.main))


@cache
def _split(form: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"\$(\d)", form))]


class _Printer:
    def __init__(self, notation: Notation, names: dict[tuple[Kind, str], str]) -> None:
        self.notation, self.names = notation, names

    def write(self, piece: Piece) -> str:
        written, pending = [], [piece]
        while pending:
            piece = pending.pop()
            if isinstance(piece, str):
                written.append(piece)
            elif isinstance(piece, list):
                pending.extend(reversed(piece))
            else:
                level, inner = self.layout(*piece)
                pending.append(inner if level >= piece[1] else self.form("brackets", (piece[0], _CASE)))
        return "".join(written)

    def form(self, form: str, *parts: Piece) -> Piece:
        return [parts[part] if isinstance(part, int) else part for part in _split(self.notation.forms[form])]

    def joined(self, form: str, pieces: Sequence[Piece]) -> Piece:
        return reduce(partial(self.form, form), pieces)

    def name(self, name: str, kind: Kind = "variable") -> str:
        return self.notation.name(self.names.get((kind, name), name))

    def call(self, name: str, pieces: Sequence[Piece]) -> Piece:
        return self.form("call", name, self.joined("comma", pieces)) if pieces else name

    def program(self, program: Program, typed: bool) -> list[Piece]:
        form, type = self.form, self.notation.type
        parameters = [self.name(each.name, "parameter" if typed else "variable") for each in program.parameters]
        pieces = [form("param", self.joined("comma", parameters))] if parameters else []
        pieces += [form("type", self.notation.name(each.name), type(each.meaning)) for each in program.aliases]
        for data in program.datatypes:
            cases = [self.call(self.name(c.name, "constructor"), list(map(type, c.meaning))) for c in data.meaning]
            pieces.append(form("type", self.notation.name(data.name), self.joined("bar", cases)))
        pieces += [form("var", self.name(each.name), type(each.meaning)) for each in program.variables]
        for each in program.definitions:
            name, body = self.name(each.name, "definition" if typed else "variable"), (each.meaning, _CASE)
            if typed and (each.meaning.type != UNIT or program.language != "cbpv"):
                pieces.append(form("typed def", name, type(each.meaning.type), body))
            elif len(program.definitions) == 1 and each.name == "main" and not program.datatypes:
                pieces.append(body)
            else:
                pieces.append(form("def", name, body))
        return pieces

    def layout(self, term: Term, wanted: int) -> tuple[int, Piece]:
        """The level of a term, and its pieces. What ends a binder stands where the binder does."""
        form, name = self.form, self.name
        last = BINDER if wanted == BINDER else _CASE
        match term:
            case t.Variable(x):
                return ATOM, self.notation.forms["omega"] if x == "omega" and name(x) == self.notation.name(
                    x
                ) else name(x)
            case t.Defined(x) | t.Parameter(x):
                return ATOM, name(x, "definition" if isinstance(term, t.Defined) else "parameter")
            case t.Constant(value):
                return self.constant(value)
            case t.Omega():
                return ATOM, form("omega")
            case t.Lambda(x, None, body):
                return BINDER, form("lambda", name(x), (body, last))
            case t.Lambda(x, annotation, body) if annotation:
                return BINDER, form("typed lambda", name(x), self.notation.type(annotation), (body, last))
            case t.Let(x, bound, body) | t.LetRec(x, bound, body):
                return BINDER, form(
                    "let" if isinstance(term, t.Let) else "let rec", name(x), (bound, _CASE), (body, last)
                )
            case t.LetPair(x, y, bound, body):
                return BINDER, form(
                    "let", form("brackets", form("comma", name(x), name(y))), (bound, _CASE), (body, last)
                )
            case t.If(test, a, b) | t.Ifz(test, a, None, b):
                return BINDER, form("if" if isinstance(term, t.If) else "ifz", (test, SEQUENCE), (a, _CASE), (b, last))
            case t.Ifz(test, a, str() as x, b):
                return ATOM, form("predecessor", (test, _CASE), (a, _CASE), name(x), (b, _CASE))
            case t.Case(subject, branches):
                arms = [self.branch(branch, _CASE if branch is branches[-1] else BINDER) for branch in branches]
                return _CASE, form("case", (subject, _CASE), self.joined("bar", arms))
            case t.Sequence(a, b):
                # With a binder at its end, a sequence reaches as far as that binder does.
                return (BINDER, form(";", (a, SEQUENCE + 1), (b, last))) if wanted <= BINDER else self.infix(";", a, b)
            case t.Choice(a, b):
                return self.infix("⊕", a, b)
            case t.Pair(a, b):
                return ATOM, form("brackets", form("comma", (a, _CASE), (b, _CASE)))
            case t.Annotated(inner, annotation):
                return ATOM, form("annotated", (inner, SEQUENCE), self.notation.type(annotation))
            case t.Thunk(inner) | t.Return(inner):
                return RETURN, form(term.__class__.__name__.lower(), (inner, ATOM))
            case t.Fix(inner) | t.Force(inner):
                return APPLICATION, form(term.__class__.__name__.lower(), (inner, ATOM))
            case t.Construct(x, arguments):
                return ATOM, self.call(name(x, "constructor"), [(argument, _CASE) for argument in arguments])
            case t.Apply(t.Variable(x), argument) if x in CALLED or (x[0].isupper() and isinstance(argument, t.Pair)):
                return APPLICATION, self.call(name(x), [(part, _CASE) for part in _components(argument)])
            case t.Apply(function, argument):
                return APPLICATION, form("apply", (function, APPLICATION), (argument, ATOM))
            case t.Primitive(x, arguments):
                return self.primitive(x, arguments)
        raise TypeError(f"not a term: {term.__class__.__name__}")

    def branch(self, branch: t.Branch, level: int) -> Piece:
        pattern = self.call(self.name(branch.constructor, "constructor"), list(map(self.name, branch.names)))
        return self.form("branch", pattern, (branch.body, level))

    def infix(self, symbol: str, left: Term, right: Term) -> tuple[int, Piece]:
        _, level, groups = INFIX[symbol]
        return level, self.form(symbol, (left, level + (groups != "left")), (right, level + (groups != "right")))

    def primitive(self, name: str, arguments: tuple[Term, ...]) -> tuple[int, Piece]:
        if name == "negate":
            return NEGATION, self.form(name, (arguments[0], APPLICATION))
        if name in SYMBOLS:
            return self.infix(SYMBOLS[name], *arguments)
        if name in CALLED:
            fair = isinstance(arguments[0], t.Constant) and arguments[0].value == fmpq(1, 2)
            return ATOM, self.call(self.notation.name(name), [] if fair else [(arguments[0], _CASE)])
        pieces: list[Piece] = [self.notation.name(name), *((argument, ATOM) for argument in arguments)]
        return APPLICATION if arguments else ATOM, self.joined("apply", pieces)

    def constant(self, value: Any) -> tuple[int, Piece]:
        if isinstance(value, bool):
            return ATOM, self.notation.name(str(value).lower())
        if isinstance(value, (int, tuple)):
            return ATOM, "()" if isinstance(value, tuple) else str(fmpz(value))
        if not isinstance(value, fmpq):
            return _CASE, str(value)
        if value < 0:
            return self.primitive("negate", (t.Constant(-value),))
        if text := decimal(value):
            return ATOM, text
        return PRODUCT, self.form("fraction", str(value.p), str(value.q))


def _components(term: Term) -> list[Term]:
    found = []
    while isinstance(term, t.Pair):
        found.append(term.left)
        term = term.right
    return [*found, term]
