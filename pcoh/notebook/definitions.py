"""The declarations that the cells of one language have made so far."""

import re
from dataclasses import replace
from typing import Any

from pcoh.errors import PcohError, abridged
from pcoh.semantics.checking import check, check_definitions
from pcoh.semantics.checking.composition import merge
from pcoh.semantics.syntax import Program, parse
from pcoh.semantics.syntax.terms import Language
from pcoh.semantics.syntax.traversal import free_variables
from pcoh.semantics.syntax.typeset import html

_WORD = re.compile(r"[^\s()\[\],.;:=|\\<>+*/%&!-]+")


class Definitions:
    """`ppcf.f` and `ppcf["f'"]` are a definition as a program, and `ppcf("f 3")` is a term that may use them all.

    >>> ppcf = Definitions("ppcf")
    >>> _ = ppcf._add("param p  def twice x = x + x  def biased = flip(p)", "<cell>")
    >>> print(ppcf("twice coin"))
    def twice = \\x. x + x
    def main = twice coin
    """

    def __init__(self, language: Language) -> None:
        self._declared = Program(language)

    def _add(self, text: str, name: str) -> Program:
        """The program of a cell. One with an error in it declares nothing."""
        cell = parse(text, name, self._declared.language)
        program = self._program(cell)
        (check_definitions if program.main is None else check)(program)
        # Merging again drops the cell's `main`.
        self._declared = merge(merge(self._declared, cell), Program(cell.language))
        return program

    def _program(self, own: Program) -> Program:
        """With only the earlier declarations that it reaches: another cell's `var` must not make it an open term."""
        whole = merge(self._declared, own)
        bodies = {each.name: each.meaning for each in whole.definitions}
        pending = [each.name for each in (*own.parameters, *own.variables, *own.definitions)]
        names = set(pending)
        while pending:
            if (name := pending.pop()) in bodies:
                pending += (new := free_variables(bodies[name]) - names)
                names |= new

        def reached(*fields: str) -> dict[str, Any]:
            return {field: tuple(each for each in getattr(whole, field) if each.name in names) for field in fields}

        program = replace(own, **reached("parameters", "variables", "definitions"))
        while whole.aliases or whole.datatypes:
            names = set(_WORD.findall(str(program)))
            names |= {data.name for data in whole.datatypes if any(case.name in names for case in data.meaning)}
            types = reached("aliases", "datatypes")
            if types == {"aliases": program.aliases, "datatypes": program.datatypes}:
                break
            program = replace(program, **types)
        return program

    def __call__(self, text: str) -> Program:
        return self._program(parse(text, language=self._declared.language))

    def __getitem__(self, name: str) -> Program:
        if name not in dir(self):
            known = abridged(", ".join(dir(self)), 200) or "nothing"
            raise PcohError(f"no %%{self._declared.language} cell defines `{name}`; they define {known}")
        return self(name)

    def __getattr__(self, name: str) -> Program:
        if name == "_declared" or name not in dir(self):
            raise AttributeError(f"no cell defines `{name}`")
        return self(name)

    def __dir__(self) -> list[str]:
        return [each.name for each in self._declared.definitions]

    def __repr__(self) -> str:
        return str(self._declared) or "no definitions yet"

    def _repr_html_(self) -> str | None:
        return html(self._declared) if dir(self) else None
