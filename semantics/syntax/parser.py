"""Text to programs.

>>> parse("λx^ι. (succ)x ⊕ Ω")
pcoh.parse('\\\\x: nat. succ x <+> omega', language='ppcf')
"""

import json
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pcoh.algebra.collector import no_collection
from pcoh.errors import PcohError, Source, Span, abridged
from pcoh.semantics.syntax.building import Builder
from pcoh.semantics.syntax.lexer import KEYWORDS, LONGEST_SOURCE, Word, words
from pcoh.semantics.syntax.program import Declared, Program
from pcoh.semantics.syntax.terms import Language

# Lark's LALR table for grammar.lark, which would take a third of the time of a short command to build. An action is a
# state to go to, or ~n to reduce by rule n; a rule has its length, what it makes, and its method of `Builder`.
TABLE = Path(__file__).with_name("grammar.json")
# What is worth naming among the things that could have come next, in the order in which to name them.
_AWAITED = ("in", "then", "else", "of", "=", ".", "->", ")", "⟩", ":", ",")


@no_collection()
def parse(text: str, name: str = "<input>", language: str = "ppcf") -> Program:
    if language not in KEYWORDS:
        raise PcohError(f"unknown language `{language}`; the languages are ppcf, cbv and cbpv")
    source = Source(name, text.removeprefix("\ufeff"))
    fields: dict[str, list[Declared[Any]]] = {}
    for field, declared in _read(source, language):
        fields.setdefault(field, []).extend(declared)
    program = Program(language, span=Span(source, 0, 0), **{field: tuple(each) for field, each in fields.items()})
    object.__setattr__(program, "verbatim", True)
    return program


def read(stream: BinaryIO, name: str = "<input>", language: str = "ppcf") -> Program:
    # A character takes up to four bytes.
    data = stream.read(4 * LONGEST_SOURCE + 1)
    if len(data) > 4 * LONGEST_SOURCE:
        raise PcohError(f"{name}:1:1: the source is longer than the limit of {LONGEST_SOURCE:,} characters")
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError as error:
        before = data[: error.start].decode("utf-8")
        place = Span(Source(name, before + "\ufffd"), len(before), len(before) + 1)
        raise PcohError("this file is not UTF-8 text; save it with that encoding", place) from None
    return parse(text, name, language)


def load(path: str | os.PathLike[str], language: str | None = None) -> Program:
    """The program in a file, in the language that its ending names, and otherwise in pPCF."""
    name = os.fspath(path)
    ending = Path(name).suffix[1:].lower()
    try:
        with open(name, "rb") as file:
            return read(file, name, language or (ending if ending in KEYWORDS else "ppcf"))
    except OSError as error:
        raise PcohError(f"{name}: cannot read this file: {error.strerror}") from None


class _Rule(NamedTuple):
    size: int
    name: str
    build: Callable[..., Any]


# For each state and each name in the grammar, the state to go to or the rule to reduce by.
type Actions = list[dict[str, int | _Rule]]


@cache
def _tables(language: Language) -> tuple[Actions, dict[str, str]]:
    """The actions, and the name of each terminal that the grammar spells out."""
    table, builder = json.loads(TABLE.read_bytes()), Builder(language)
    rules = [_Rule(size, name, getattr(builder, method)) for size, name, method in table["rules"]]
    actions: Actions = [{name: to if to >= 0 else rules[~to] for name, to in row.items()} for row in table["states"]]
    return actions, table["terminals"]


def _read(source: Source, language: Language) -> Any:
    actions, terminals = _tables(language)
    stack: list[Any] = [0]
    values: list[Any] = []
    found = words(source, language)
    last = found[-1].span.end if found else 0
    for index, word in enumerate([*found, Word("", ("$END",), Span(source, last, last))]):
        row = actions[stack[-1]]
        for kind in word.kinds:
            if (terminal := terminals.get(kind, kind)) in row:
                break
        while isinstance(action := row.get(terminal), _Rule):
            size, name, build = action
            if size == 1:
                values[-1] = build(values[-1])
                stack[-1] = actions[stack[-2]][name]
            else:
                kept = len(values) - size
                values[kept:] = (build(*values[kept:]),)
                stack[kept + 1 :] = (actions[stack[kept]][name],)
            if name == "start":
                return values[0]
            row = actions[stack[-1]]
        if action is None:
            awaited = _awaited(actions, stack, terminals)
            raise PcohError(_unexpected(word, found[index - 1] if index else None, awaited), word.span)
        stack.append(action)
        values.append(word)
    raise AssertionError("the end is never shifted")


def _awaited(actions: Actions, stack: list[Any], terminals: dict[str, str]) -> str:
    """What could have come next, in words. The table's own list also holds what could only come in another context."""

    def fits(terminal: str) -> bool:
        trial = stack.copy()
        while isinstance(action := actions[trial[-1]].get(terminal), _Rule):
            del trial[len(trial) - action.size :]
            trial.append(actions[trial[-1]][action.name])
        return action is not None

    symbols = [f"`{symbol}`" for symbol in _AWAITED if fits(terminals[symbol])]
    if fits("MODALITY"):
        return "a type"
    if fits("INFIX") or symbols:
        return " or ".join(symbols[:2])
    return "a term" if fits("NUMBER") else "a name" if fits("NAME") else ""


def _unexpected(word: Word, previous: Word | None, awaited: str) -> str:
    found = f"`{abridged(word.span.text)}`" if word.span.text else "the end of the program"
    if not awaited:
        return f"{found} is not expected here"
    reserved = word.text in KEYWORDS["cbpv"] and awaited == "a name"
    after = f" after `{abridged(previous.span.text)}`" if previous and previous.span.text and awaited[0] == "a" else ""
    return f"expected {awaited}{after}, but found {found}" + (", which is a keyword" if reserved else "")
