"""Answers that are proved, refuted with a witness, or unknown."""

from dataclasses import dataclass
from typing import Any

from pcoh.errors import PcohError
from pcoh.markup import html_output, html_text


@dataclass(frozen=True)
class Verdict:
    """`holds` is None when the answer is unknown, and then the verdict refuses to be a truth value."""

    holds: bool | None
    reason: str
    witness: Any = None

    def __bool__(self) -> bool:
        if self.holds is None:
            raise PcohError(f"the verdict is unknown: {self.reason}")
        return self.holds

    def __repr__(self) -> str:
        return f"{'unknown' if self.holds is None else 'yes' if self.holds else 'no'}: {self.reason}"

    def _repr_html_(self) -> str:
        word, _, reason = repr(self).partition(":")
        return html_output(f"<b>{word}</b>:{html_text(reason)}")
