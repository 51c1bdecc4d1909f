"""The normal forms of several programs, in atoms that they share, so that equal forms are equal denotations."""

from collections.abc import Sequence

from pcoh.algebra.rational import Weight
from pcoh.semantics.compiler import core as c
from pcoh.semantics.normal.algebra import Algebra
from pcoh.semantics.normal.machine import Deeper, SymbolicMachine

# How many constructors deep an unknown value of a recursive type may be taken apart.
DEEPEST = 8


class Normaliser:
    def __init__(self, loopless: bool = False) -> None:
        """If the programs are all `loopless`, more is known of draws that depend on unknown numbers."""
        self.algebra = Algebra(loopless)
        self._depth = 0
        self._forms: dict[c.Core, Weight] = {}

    def forms(self, programs: Sequence[c.Core], states: int) -> list[Weight]:
        """Raises Exhausted, with the reason, if one of them has none within so many more states."""
        self.algebra.limit = self.algebra.work + states
        while True:
            try:
                for program in programs:
                    if program not in self._forms:
                        self._forms[program] = SymbolicMachine(program, self.algebra, self._depth).form()
                return [self._forms[program] for program in programs]
            except Deeper:
                if self._depth == DEEPEST:
                    raise
                # Forms are only comparable if they take values apart equally far.
                self._depth += 1
                self._forms.clear()
