"""Adequacy: ⟦M⟧ₙ = Prob∞(M, n) for a closed term of ground type."""

from dataclasses import dataclass
from typing import Literal

from flint import fmpq

from pcoh.algebra.numbers import Bounds, Number, equal, overlap
from pcoh.model.points import Point, order
from pcoh.proofs.ceilings import ceilings
from pcoh.semantics.meaning.ground import Ground
from pcoh.semantics.syntax.terms import TypedProgram

type Verdict = Literal["equal", "consistent", "violated"]

_MOST_ASKED = 40


@dataclass(frozen=True)
class Comparison:
    """The two sides at a point, or with no point their masses."""

    point: Point | None
    left: Number
    right: Number

    @property
    def verdict(self) -> Verdict:
        if equal(self.left, self.right):
            return "equal"
        return "consistent" if overlap(self.left, self.right) else "violated"


def adequacy(denoted: Ground, reduced: Ground, program: TypedProgram) -> tuple[Verdict, list[Comparison]]:
    """The two semantics of `program` compared, and held against bounds that do not come from their common solver."""
    verdict, rows = compare(denoted, reduced)
    above = ceilings(program)
    for position, row in enumerate(rows):
        if row.point in above and not overlap(row.left, ceiling := Bounds(fmpq(), above[row.point])):
            verdict, rows[position] = "violated", Comparison(row.point, row.left, ceiling.rounded(6))
    return verdict, rows


def compare(left: Ground, right: Ground) -> tuple[Verdict, list[Comparison]]:
    """`equal` needs both sides whole and exact; `violated` needs two numbers that are proved to differ."""
    one, other = left.distribution, right.distribution
    # Where a list stops short, one entry can still be asked for; that costs too much to do for thousands.
    points = sorted({*one.outcomes, *other.outcomes}, key=order)
    rows = [
        Comparison(point, left.at(point) if position < _MOST_ASKED else one[point], other[point])
        for position, point in enumerate(points)
    ]
    rows.append(Comparison(None, left.mass, right.mass))
    verdicts = {row.verdict for row in rows}
    if "violated" in verdicts:
        return "violated", rows
    return "equal" if verdicts == {"equal"} and one.complete and other.complete else "consistent", rows
