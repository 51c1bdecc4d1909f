"""Errors in the user's input, as data: a message and, where there is one, a place."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    text: str


@dataclass(frozen=True, slots=True)
class Span:
    """The characters `start` to `end` of a source."""

    source: Source
    start: int
    end: int


class PcohError(Exception):
    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message, span)
        self.message = message
        self.span = span

    def __str__(self) -> str:
        return self.message
