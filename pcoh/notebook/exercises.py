r"""Exercises that mark themselves.

>>> mark(..., "rand 2")
Not solved yet: put your answer in the place of the dots.
>>> mark("if flip then 0 else 1", "rand 2", draws=["flip"])
Solved: it is proved equivalent to the reference.
>>> from pcoh import denote
>>> mark("1/4", denote("coin + coin")[0])
Solved: that is the exact value.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from pcoh.algebra.numbers import equal
from pcoh.api.entry import assert_equivalent
from pcoh.api.subject import program_of
from pcoh.errors import abridged
from pcoh.markup import html_output, html_text
from pcoh.model.entries import as_number
from pcoh.model.matrices import Vector
from pcoh.semantics.checking import check
from pcoh.semantics.primitives import EFFECTS
from pcoh.semantics.syntax import Program, show, terms
from pcoh.semantics.syntax.traversal import subterms


@dataclass(frozen=True)
class Mark:
    solved: bool
    remark: str

    def __bool__(self) -> bool:
        return self.solved

    def __repr__(self) -> str:
        return f"{'Solved' if self.solved else 'Not solved yet'}: {self.remark}."

    def _repr_html_(self) -> str:
        word, _, remark = repr(self).partition(":")
        return html_output(f'<b style="color:{"#2e9a4a" if self.solved else "#c97a0a"}">{word}</b>:{html_text(remark)}')


class WrongAnswer(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """What Jupyter shows in place of a traceback."""
        return f"Not right: {self}".split("\n")


def mark(answer: Any, reference: Any, *, draws: Collection[str] | None = None) -> Mark:
    """Raises `WrongAnswer` unless the answer is proved right, or is still `...`.

    If the reference is a program, the answer must be equivalent to it, and make no draws but the `draws`, such as
    "flip" or "coin(p)". Otherwise the answer must equal it exactly: a number, a SymPy expression, a truth value, a
    vector, or a dictionary of these.
    """
    if answer is ...:
        return Mark(False, "put your answer in the place of the dots")
    if not isinstance(reference, str | Program):
        if not _same(answer, reference):
            raise WrongAnswer(f"it is not {abridged(str(answer), 200)}.")
        return Mark(True, "that is the exact value")
    expected = program_of(reference)
    given = program_of(answer, expected.language)
    if draws is not None and (others := sorted(_draws(given) - {*draws})):
        raise WrongAnswer(f"it draws with `{others[0]}`, and may use {' and '.join(draws) or 'no draw of its own'}.")
    try:
        assert_equivalent(given, expected)
    except AssertionError as failure:
        raise WrongAnswer(f"your answer is on the left, and the reference on the right.\n{failure}") from None
    return Mark(True, "it is proved equivalent to the reference")


def _draws(program: Program) -> set[str]:
    typed = check(program)
    found = set()
    for body in (typed.main, *typed.definitions.values()):
        for term in subterms(body):
            if isinstance(term, terms.Choice):
                found.add("<+>")
            elif isinstance(term, terms.Primitive) and term.name in EFFECTS and term.name != "assume":
                found.add(show(term, program.language))
    return found


def _same(answer: Any, reference: Any) -> bool:
    if isinstance(reference, Vector):
        return bool(Vector(reference.space, answer) == reference)
    if isinstance(reference, Mapping):
        return (
            isinstance(answer, Mapping)
            and answer.keys() == reference.keys()
            and all(_same(answer[key], reference[key]) for key in reference)
        )
    if isinstance(reference, bool) or isinstance(answer, bool):
        return answer is reference
    verdict = equal(as_number(answer), as_number(reference))
    if verdict is None:
        raise WrongAnswer(f"{abridged(str(answer), 200)} could not be proved equal to the value; try a simpler form.")
    return verdict
