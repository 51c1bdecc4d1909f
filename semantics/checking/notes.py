"""Remarks on programs that are correct, but may not mean what their author thinks."""

from pcoh.errors import abridged
from pcoh.semantics.primitives import DISTRIBUTIONS
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.terms import Term, TypedProgram
from pcoh.semantics.syntax.traversal import children, subterms
from pcoh.semantics.syntax.types import Arrow
from pcoh.trampoline import Recursion, run

_DRAWS = frozenset({"coin", "flip", "rand", *DISTRIBUTIONS})


def notes(program: TypedProgram) -> list[str]:
    """One line for each `let` of pPCF that binds a function chosen at random."""
    if program.language != "ppcf":
        return []
    roots = (*program.definitions.values(), program.main)
    lets = [term for root in roots for term in subterms(root) if isinstance(term, t.Let)]
    lets = [let for let in lets if isinstance(let.bound.type, Arrow) and not isinstance(let.bound, t.Lambda)]
    chance = _Chance(program)
    found = {
        f"{let.span.place + ': ' if let.span else ''}`{abridged(let.name.partition('#')[0])}` is a function, so it is "
        "chosen again at each call; in .cbv it would be chosen once": None
        for let in lets
        if run(chance.chooses(let.bound, 0))
    }
    return list(found)


class _Chance:
    """Reads the text only: a choice that comes in through a variable goes unremarked."""

    def __init__(self, program: TypedProgram) -> None:
        self.definitions = program.definitions
        self.known: dict[tuple[Term, int | None], bool] = {}

    def chooses(self, term: Term, given: int | None) -> Recursion[bool]:
        """Whether `term`, applied to `given` arguments, draws before it is a function; with None, if it ever draws."""
        if (term, given) not in self.known:
            # A recursive definition adds nothing to what is found on the way round.
            self.known[term, given] = False
            found = isinstance(term, t.Choice) or (isinstance(term, t.Primitive) and term.name in _DRAWS)
            for part in self._parts(term, given):
                found = found or (yield self.chooses(*part))
            self.known[term, given] = found
        return self.known[term, given]

    def _parts(self, term: Term, given: int | None) -> list[tuple[Term, int | None]]:
        if isinstance(term, t.Defined):
            return [(self.definitions[term.name], given)]
        if given is None:
            return [(child, None) for _, child in children(term)]
        match term:
            case t.Lambda(_, _, body):
                return [(body, given - 1)] if given else []
            case t.Apply(function, _) | t.Fix(function):
                return [(function, given + 1)]
            case t.Let(_, bound, body) if isinstance(bound.type, Arrow):
                return [(body, given)]
        # What is left runs its first part, and goes on as one of the others.
        return [(child, given if index else None) for index, (_, child) in enumerate(children(term))]
