"""A program as it was written."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pcoh.errors import PcohError, Span
from pcoh.semantics.syntax.terms import Language, Term
from pcoh.semantics.syntax.types import Type
lazy from pcoh.semantics.syntax.latex import latex
lazy from pcoh.semantics.syntax.parser import parse
lazy from pcoh.semantics.syntax.printer import show
lazy from pcoh.semantics.syntax.renaming import same_program
lazy from pcoh.semantics.syntax.typeset import html


@dataclass(frozen=True, eq=False, slots=True)
class Declared[T]:
    name: str
    meaning: T
    span: Span | None = None


type Constructors = tuple[Declared[tuple[Type, ...]], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """Declarations in the order of the source. A file that is one term has that term as its definition of `main`.

    Two programs are equal when they are the same up to the names of bound variables.
    """

    language: Language
    parameters: tuple[Declared[None], ...] = ()
    variables: tuple[Declared[Type], ...] = ()
    aliases: tuple[Declared[Type], ...] = ()
    datatypes: tuple[Declared[Constructors], ...] = ()
    definitions: tuple[Declared[Term], ...] = ()
    span: Span | None = None
    # Set by the parser alone, and lost by `dataclasses.replace`: `span` then reads as exactly this program.
    verbatim: bool = field(default=False, init=False)

    @property
    def main(self) -> Term | None:
        return next((definition.meaning for definition in self.definitions if definition.name == "main"), None)

    def required_main(self) -> Term:
        if self.main is None:
            raise PcohError("there is no `def main = …`" if self.definitions else "there is no term to run", self.span)
        return self.main

    def __str__(self) -> str:
        return show(self)

    def __repr__(self) -> str:
        return f"pcoh.parse({str(self)!r}, language={self.language!r})"

    def _repr_html_(self) -> str:
        return html(self)

    def _repr_latex_(self) -> str:
        return f"${latex(self)}$"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Program) and same_program(self, other)

    def __hash__(self) -> int:
        return hash((self.language, len(self.definitions)))

    def __reduce__(self) -> tuple[Callable[..., Program], tuple[str, str, Language]]:
        """As text, since `pickle` recurses on terms."""
        if self.verbatim and self.span:
            return parse, (self.span.source.text, self.span.source.name, self.language)
        return parse, (str(self), "<input>", self.language)


def same_language(left: Program, right: Program) -> None:
    if left.language != right.language:
        raise PcohError(f"one program is in .{left.language} and the other in .{right.language}", right.span)
