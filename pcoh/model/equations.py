"""The comparison of two matrices at all points up to a size."""

from dataclasses import dataclass
from typing import Any

from pcoh.algebra import numbers
from pcoh.errors import PcohError
from pcoh.model.matrices import Morphism
from pcoh.model.points import Arrow, show_point
from pcoh.model.spaces import require_same
from pcoh.model.verdicts import Verdict

ENTRIES = 1_000_000


@dataclass(frozen=True, repr=False)
class Comparison(Verdict):
    """The witness is the first entry that differs, or that could not be compared; `left` and `right` are its values.

    A "yes" is `bounded` unless the points that were compared are all that there are.
    """

    left: Any = None
    right: Any = None
    bounded: bool = True


def compare_up_to(left: Morphism, right: Morphism, size: int) -> Comparison:
    """Compare the entries whose row and column each have at most that size, the smallest first."""
    require_same(left.dom >> left.cod, right.dom >> right.cod, "compare")
    if size < 0:
        raise PcohError("a size cannot be negative")
    webs = left.dom.web, left.cod.web
    rows, columns = ([web.of_size(0)] for web in webs)
    counts = [len(rows[0]), len(columns[0])]
    undecided, compared = None, 0
    for n in range(size + 1):
        if n:
            for i, levels in enumerate((rows, columns)):
                levels.append(webs[i].of_size(n))
                counts[i] += len(levels[n])
        if counts[0] * counts[1] > ENTRIES:
            return Comparison(None, f"no difference up to size {n - 1}, and size {n} has over {ENTRIES:,} entries")
        blocks = [(rows[i], columns[n]) for i in range(n)] + [(rows[n], columns[j]) for j in range(n + 1)]
        for a, b in ((a, b) for above, beside in blocks for a in above for b in beside):
            compared += 1
            one, other = left.cells.entry(a, b), right.cells.entry(a, b)
            if (equal := numbers.equal(one, other)) or (equal is None and undecided is not None):
                continue
            point = Arrow(a, b)
            sides = f"the left side is {numbers.to_text(one)} and the right side is {numbers.to_text(other)}"
            found = Comparison(equal, f"at {show_point(point)} {sides}", point, *map(numbers.to_sympy, (one, other)))
            if equal is False:
                return found
            undecided = found
        if counts == [web.count for web in webs]:
            if undecided is None:
                return Comparison(True, f"all {compared:,} entries are equal", bounded=False)
            break
    if undecided is not None:
        return undecided
    return Comparison(True, f"a bounded check: the {compared:,} entries at points up to size {size} are equal")
