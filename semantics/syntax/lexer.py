"""Text to tokens: every spelling becomes the plain one, and what needs a look ahead is settled here."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from pcoh.errors import LINE_END, PcohError, Source, Span
from pcoh.semantics.syntax.operators import INFIX, PREFIX
from pcoh.semantics.syntax.terms import Language
from pcoh.semantics.syntax.types import BASES

LONGEST_SOURCE = 4_000_000
DEEPEST_BRACKETS = 200_000

_KEYWORDS = frozenset({"param", "var", "type", "def", "let", "rec", "in", "if", "ifz", "then", "else", "case", "of"})
KEYWORDS: dict[Language, frozenset[str]] = {
    "ppcf": _KEYWORDS | {"fix", "fun"},
    "cbv": _KEYWORDS | {"fix", "fun"},
    "cbpv": _KEYWORDS | {"fix", "fun", "thunk", "force", "return"},
}
COINS = frozenset({"coin", "flip", "bernoulli"})
# With a bracket right after them, these make an atom, as constructors do.
CALLED = COINS | {"inl", "inr"}

_SPELLINGS = {
    "\\": "λ 𝜆 𝛌 𝝀",
    "->": "→ ⇒ ⊸ ↦ ⟶ ⟹ =>",
    ".": "· ⋅ ∙",
    "(": "{ （",
    ")": "} ）",
    "⟨": "\u2329 \u3008",
    "⟩": "\u232a \u3009",
    "⊕": "<+> ⨁",
    "||": "∨",
    "&&": "∧",
    "=": "== :=",
    "!=": "≠ <> /= =\u0338",
    "<=": "≤ ⩽",
    ">=": "≥ ⩾",
    "-": "− – ‐ ‑",
    "*": "× ∗",
    "/": "÷ ∕",
    "|": "∣",
    ":": "∶",
    "not": "¬",
}
_PLAIN = {symbol: symbol for symbol in (*INFIX, *_SPELLINGS, ",", "^", "⊗") if symbol != "not"} | {
    spelling: plain for plain, spellings in _SPELLINGS.items() for spelling in spellings.split()
}
_WORDS = {"Ω": "omega", "fun": "\\"}
_CLOSING = {"(": ")", "⟨": "⟩"}
_BLANK = "\\s\u200b\ufeff"
_UNSEEN = "\u00ad\u200c\u200d\u200e\u200f\u2060"
_IN_NAMES = str.maketrans({"′": "'", "’": "'", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_IN_NAMES |= dict.fromkeys(map(ord, _UNSEEN), "")
_WIDE_LETTER = (
    f"[^\\x00-\\x7f{_BLANK}{''.join(symbol for symbol in _PLAIN if len(symbol) == 1 and not symbol.isascii())}]"
)
_TOKEN = re.compile(
    rf"(?P<blank>[{_BLANK}{_UNSEEN}]+|(?:#|--)[^{LINE_END}]*)|(?P<comment>\(\*)"
    r"|(?P<number>[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?(?:[eE][-+−]?[0-9]+)?)"
    rf"|(?P<symbol>{'|'.join(map(re.escape, sorted(_PLAIN, key=len, reverse=True)))})"
    rf"|(?P<name>(?:[A-Za-z0-9_']|{_WIDE_LETTER})++)|(?P<other>.)"
)
_COMMENT = re.compile(r"\(\*|\*\)")


@dataclass(slots=True)
class Word:
    """A token. Its `kinds` are the terminals that it may be; the parser takes the first that fits."""

    text: str
    kinds: tuple[str, ...]
    span: Span


def words(source: Source, language: Language) -> list[Word]:
    if len(source.text) > LONGEST_SOURCE:
        raise PcohError(f"the source is longer than the limit of {LONGEST_SOURCE:,} characters", Span(source, 0, 0))
    found = list(_scan(source, language))
    _match_brackets(found)
    _mark_declarations(found)
    return found + _implicit_body(found)


def is_name(text: str, language: Language) -> bool:
    """Whether `text` is read as this very name."""
    match = _TOKEN.fullmatch(text)
    plain = match is not None and match.lastgroup == "name" and _stray(text) is None and _normal(text) == text
    return plain and text not in KEYWORDS[language] and text not in _WORDS


def _scan(source: Source, language: Language) -> Iterator[Word]:
    known: dict[str, tuple[str, tuple[str, ...]]] = {}
    matches = _TOKEN.finditer(source.text)
    while match := next(matches, None):
        if (group := match.lastgroup) == "comment":
            matches = _TOKEN.finditer(source.text, _skip_comment(source, match.start()))
        elif group != "blank":
            span, written = Span(source, *match.span()), match[0]
            if written not in known:
                known[written] = _classify(span, group, language)
            yield Word(*known[written], span)


def _classify(span: Span, group: str | None, language: Language) -> tuple[str, tuple[str, ...]]:
    text = span.text
    if group == "number":
        return text.replace("_", "").replace("−", "-"), ("NUMBER",)
    if group == "symbol":
        text = _PLAIN[text]
    elif (offset := _stray(text)) is not None:
        stray = text[offset]
        described = f"`{stray}`" if stray.isprintable() else unicodedata.name(stray, "").lower()
        place = Span(span.source, span.start + offset, span.start + offset + 1)
        raise PcohError(f"unexpected character {described or 'here'} (U+{ord(stray):04X})", place)
    else:
        text = _normal(text)
        text = _WORDS.get(text, text)
    if text in _PLAIN or text in KEYWORDS[language]:
        return text, (text, *["INFIX"] * (text in INFIX), *["PREFIX"] * (text in PREFIX))
    return text, {"U": ("MODALITY", "NAME"), "F": ("MODALITY", "NAME"), "Fix": ("Fix", "NAME")}.get(text, ("NAME",))


def _normal(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFC", name.translate(_IN_NAMES))


def _stray(name: str) -> int | None:
    """Where `name` first holds something that a name cannot."""
    if name.isascii() and name.isidentifier():
        return None
    for offset, character in enumerate(name):
        kind = unicodedata.category(character)[0]
        follows = kind in "MN" or character in "'′’" or character in _UNSEEN
        if not (kind == "L" or character == "_" or (offset and follows)):
            return offset
    return None


def _skip_comment(source: Source, start: int) -> int:
    depth = 0
    for mark in _COMMENT.finditer(source.text, start):
        depth += 1 if mark[0] == "(*" else -1
        if not depth:
            return mark.end()
    raise PcohError("this comment is never closed with `*)`", Span(source, start, start + 2))


def _match_brackets(found: list[Word]) -> None:
    opened: list[tuple[int, list[int]]] = []
    for index, word in enumerate(found):
        if word.text in _CLOSING:
            opened.append((index, []))
            if len(opened) > DEEPEST_BRACKETS:
                raise PcohError(f"brackets nest deeper than the limit of {DEEPEST_BRACKETS:,}", word.span)
        elif word.text == "," and opened:
            opened[-1][1].append(index)
        elif word.text in (")", "⟩"):
            if not opened or _CLOSING[found[opened[-1][0]].text] != word.text:
                raise PcohError(f"this `{word.span.text}` closes nothing", word.span)
            start, commas = opened.pop()
            if start and len(commas) == 2 and found[start - 1].text in ("if", "ifz"):
                _mark_test(found, start, commas[1], index)
        elif word.text == "def" and opened:
            break
    if opened:
        word = found[opened[-1][0]]
        raise PcohError(f"this `{word.span.text}` is never closed: a `{_CLOSING[word.text]}` is missing", word.span)


def _mark_test(found: list[Word], start: int, comma: int, end: int) -> None:
    """Tell `if(M, N, z·P)` from a conditional that starts by comparing a triple."""
    keyword, following = found[start - 1], [word.text for word in found[end + 1 : end + 2]]
    if keyword.text == "if" and following in (["="], ["!="]) and not _touch(keyword, found[start]):
        return
    keyword.kinds = ("TEST",)
    if comma + 2 < end and "NAME" in found[comma + 1].kinds and found[comma + 2].text == ".":
        found[comma + 1].kinds = ("PREDECESSOR",)


def _touch(left: Word, right: Word) -> bool:
    return left.span.end == right.span.start


def _mark_declarations(found: list[Word]) -> None:
    """Tell a new name for a type from a data type, and mark the constructors that a bracket touches."""
    called, declaring = set(CALLED), False
    for index, word in enumerate(found):
        if word.text == "type":
            declaring = not _starts_type([word.text for word in found[index + 3 : index + 5]])
            word.kinds = word.kinds if declaring else ("ALIAS",)
        elif word.text in _KEYWORDS:
            declaring = False
        elif declaring and (found[index - 1].text == "|" or found[index - 3].text == "type"):
            called.add(word.text)
    for word, following in pairwise(found):
        if following.text == "(" and "NAME" in word.kinds and _touch(word, following):
            word.kinds = ("CALLED", *word.kinds) if word.text in called or word.text[0].isupper() else word.kinds


def _starts_type(texts: list[str]) -> bool:
    first, second = [*texts, "", ""][:2]
    if first in ("U", "F", "Fix"):
        return second not in ("", "|") and second not in _KEYWORDS
    return first in BASES or first in ("(", "1", "ι") or second in ("*", "+", "⊗", "⊕", "->")


def _implicit_body(found: list[Word]) -> list[Word]:
    """A file that is one `let rec f … = M` means `let rec f … = M in f`."""
    texts = [word.text for word in found]
    start = texts.index("let") if "let" in texts else len(texts)
    unclosed = list(accumulate((text == "let") - (text == "in") for text in texts[start:]))
    # Only a declaration can end just before the term, and it ends with a name or a type.
    whole = not start or texts[start - 1] == ")" or found[start - 1].kinds[-1] in ("NAME", "NUMBER")
    if (
        not whole
        or "def" in texts
        or texts[start + 1 : start + 2] != ["rec"]
        or (min(unclosed), unclosed[-1]) != (1, 1)
    ):
        return []
    last = found[-1].span
    end = Span(last.source, last.end, last.end)
    return [Word("in", ("in",), end), *(Word(text, ("NAME",), end) for text in texts[start + 2 : start + 3])]
