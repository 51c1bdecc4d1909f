"""What a program declares, and the types that it writes."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from pcoh.errors import PcohError, Span, abridged
from pcoh.semantics.checking.shapes import within_limits
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.program import Declared, Program
from pcoh.semantics.syntax.type_printer import show_type
from pcoh.semantics.syntax.types import Datatypes, Type


def suggestion(name: str, candidates: Iterable[str]) -> str:
    if len(name) < 2:
        return ""
    known = {candidate[:40].lower(): candidate for candidate in candidates if "#" not in candidate and candidate != "_"}
    return "".join(f"; did you mean `{known[near]}`?" for near in get_close_matches(name[:40].lower(), known, n=1))


def is_computation(type: Type) -> bool:
    """In pCBPV."""
    return isinstance(type, (types.F, types.Arrow))


class Declarations:
    def __init__(self, program: Program) -> None:
        self.language = program.language
        constructors = [constructor for datatype in program.datatypes for constructor in datatype.meaning]
        _distinct([*program.parameters, *program.variables, *constructors, *program.definitions])
        _distinct([*program.datatypes, *program.aliases])
        for declared in (*program.datatypes, *program.aliases):
            if declared.name in (*types.BASES, "ι", "ℕ", "ℝ", "U", "F", "Fix"):
                raise PcohError(f"`{declared.name}` is part of the syntax of types; choose another name", declared.span)
        self._named: dict[str, Type] = {datatype.name: types.Data(datatype.name) for datatype in program.datatypes}
        for alias in program.aliases:
            recursive = _mentions(alias.meaning, types.Data(alias.name))
            meaning = types.Recursive(alias.name, alias.meaning) if recursive else alias.meaning
            self._named[alias.name] = self.read(meaning, alias.span, computation=None)
        self.datatypes: Datatypes = {
            datatype.name: {
                constructor.name: tuple(self.read(field, constructor.span) for field in constructor.meaning)
                for constructor in datatype.meaning
            }
            for datatype in program.datatypes
        }
        self.owners = {constructor: name for name, each in self.datatypes.items() for constructor in each}
        self.variables = {variable.name: self.read(variable.meaning, variable.span) for variable in program.variables}
        if self.language == "ppcf":
            self._refuse_functions_in_data(program)

    def read(self, written: Type, span: Span | None, computation: bool | None = False) -> Type:
        """The type that `written` stands for. In pCBPV it is of the sort that `computation` asks for, if either."""
        type = within_limits(self._resolve(within_limits(written, span), span, ()), span)
        self._check(type, span, computation)
        return type

    def _resolve(self, type: Type, span: Span | None, bound: tuple[str, ...]) -> Type:
        match type:
            case types.Data(name) | types.TypeVariable(name):
                if name in bound:
                    return types.TypeVariable(name)
                if name not in self._named:
                    advice = suggestion(name, [*types.BASES, *self._named, *bound])
                    advice = {"int": "; did you mean `nat`?", "float": "; did you mean `real`?"}.get(name, advice)
                    raise PcohError(f"unknown type `{abridged(name)}`{advice}", _place(name, span))
                return self._named[name]
            case types.Recursive(name, body):
                return types.Recursive(name, self._resolve(body, span, (*bound, name)))
        parts: list[Any] = [self._resolve(part, span, bound) for part in types.parts(type)]
        return type.__class__(*parts) if parts else type

    def _check(self, type: Type, span: Span | None, computation: bool | None) -> None:
        if self.language != "cbpv":
            if isinstance(type, (types.U, types.F, types.Sum, types.Recursive)):
                raise PcohError(
                    "`U`, `F`, `+` and `Fix` make types of .cbpv only; here, declare data with `type`", span
                )
            if self.language == "ppcf" and isinstance(type, types.Product) and _holds_function(type):
                raise PcohError("in pPCF a pair holds ground types only, not functions", span)
        elif computation is not None and computation != is_computation(type):
            sort, former = ("computation", types.F) if computation else ("value", types.U)
            advice = f"did you mean `{abridged(show_type(former(type)), 300)}`?"
            raise PcohError(f"a {sort} type is needed here; {advice}", span)
        if isinstance(type, types.Recursive) and isinstance(type.body, types.TypeVariable):
            raise PcohError(f"`Fix {type.name}. {type.body.name}` says nothing about its values", span)
        for index, part in enumerate(types.parts(type)):
            self._check(part, span, isinstance(type, types.U) or (isinstance(type, types.Arrow) and index == 1))

    def _refuse_functions_in_data(self, program: Program) -> None:
        for datatype in program.datatypes:
            for constructor in datatype.meaning:
                if any(map(_holds_function, self.datatypes[datatype.name][constructor.name])):
                    raise PcohError("in pPCF data holds ground types only, not functions", constructor.span)


def _mentions(type: Type, part: Type) -> bool:
    return type == part or any(_mentions(inner, part) for inner in types.parts(type))


def _holds_function(type: Type) -> bool:
    return isinstance(type, types.Arrow) or any(map(_holds_function, types.parts(type)))


def _distinct(declarations: list[Declared[Any]]) -> None:
    first: dict[str, Declared[Any]] = {}
    for declared in sorted(declarations, key=lambda each: each.span.start if each.span else 0):
        earlier = first.setdefault(declared.name, declared)
        if earlier is not declared:
            where = f", on line {earlier.span.line}" if earlier.span else ""
            raise PcohError(f"`{abridged(declared.name)}` is already declared{where}", declared.span)


def _place(name: str, span: Span | None) -> Span | None:
    """Types keep no places, so look for the name in the text of the term that it annotates."""
    match = span and re.compile(rf"(?<!\w){re.escape(name)}(?!\w)").search(span.source.text, span.start)
    return Span(span.source, *match.span()) if span and match else span
