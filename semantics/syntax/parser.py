"""Text to programs.

>>> parse("λx^ι. (succ)x ⊕ Ω")
pcoh.parse('\\\\x: nat. succ x <+> omega', language='ppcf')
"""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from pcoh.algebra.collector import no_collection
from pcoh.errors import PcohError, Source, Span, abridged
from pcoh.semantics.syntax.building import Builder
from pcoh.semantics.syntax.lexer import KEYWORDS, LONGEST_SOURCE, Word, words
from pcoh.semantics.syntax.program import Declared, Program
from pcoh.semantics.syntax.terms import Language

if TYPE_CHECKING:
    from lark import Lark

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


@cache
def _parser(language: Language) -> tuple["Lark", dict[str, str]]:
    """The parser, and its name for each terminal that the grammar spells out."""
    from lark import Lark

    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    parser = Lark(
        grammar, parser="lalr", lexer="basic", keep_all_tokens=True, transformer=_Callbacks(Builder(language))
    )
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


class _Callbacks:
    """Lark hands a rule one list of tokens and results; a `Builder` takes words and results as arguments."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def __getattr__(self, rule: str) -> Any:
        from lark import Token

        method = getattr(self.builder, rule)
        return lambda parts: method(*[part.value if isinstance(part, Token) else part for part in parts])


def _read(source: Source, language: Language) -> Any:
    from lark import Token, UnexpectedToken

    lark, terminals = _parser(language)
    parser = lark.parse_interactive("")
    states: Any = parser.parser_state.parse_conf.states
    stack = parser.parser_state.state_stack
    found = words(source, language)
    last = found[-1].span.end if found else 0
    for index, word in enumerate([*found, Word("", ("$END",), Span(source, last, last))]):
        terminal = terminals.get(word.kinds[-1], word.kinds[-1])
        for kind in word.kinds[:-1]:
            if terminals.get(kind, kind) in states[stack[-1]]:
                terminal = terminals.get(kind, kind)
                break
        token = Token(terminal, "")
        token.value = word
        try:
            result = parser.feed_token(token)
        except UnexpectedToken:
            awaited = _awaited(states, stack, terminals)
            raise PcohError(_unexpected(word, found[index - 1] if index else None, awaited), word.span) from None
    return result


def _awaited(states: Any, stack: list[int], terminals: dict[str, str]) -> str:
    """What could have come next, in words. Lark's own list also holds what could only come in another context."""

    def fits(terminal: str) -> bool:
        trial = stack.copy()
        while terminal in states[trial[-1]]:
            _, rule = states[trial[-1]][terminal]
            if isinstance(rule, int):
                return True
            del trial[len(trial) - len(rule.expansion) :]
            trial.append(states[trial[-1]][rule.origin.name][1])
        return False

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
