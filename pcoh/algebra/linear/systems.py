"""One linear system, by the method that suits its shape."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from flint import fmpq

from pcoh.algebra.linear.elimination import eliminate
from pcoh.algebra.linear.integers import IntegerSystem, Solution, Unsuited, solve_densely
from pcoh.algebra.linear.work import ONE, ZERO, Row, Work, check_size, is_symbolic, losses
from pcoh.algebra.rational import RationalFunction, Weight
lazy from pcoh.algebra.linear.lifting import solve_by_lifting

# Up to so many unknowns, elimination is the quickest; and up to so many, a dense solve.
FEW, DENSE = 6, 120


def solve_linear(
    matrix: Sequence[Mapping[int, Weight]],
    constants: Sequence[Mapping[int, Weight]],
    wanted: Sequence[int] | None = None,
) -> list[list[Weight]]:
    """For each b of `constants`, the `wanted` entries (by default all) of the solution of x = Ax + b, where A ≥ 0.

    The rows of A and the vectors b are sparse. Raises `Diverges` if the spectral radius of A is at least 1, `Unproved`
    if that may depend on the parameters, and `Exhausted` if the exact numbers are out of reach.
    """
    check_size(len(matrix))
    rows = {i: {j: weight for j, weight in row.items() if weight} for i, row in enumerate(matrix)}
    symbolic = any(is_symbolic(row.values()) for row in rows.values())
    work = Work(symbolic and losses(row.values() for row in rows.values()) <= {0, 1})
    for k, constant in enumerate(constants):
        for i, weight in constant.items():
            rows[i][~k] = weight
    outputs: list[Row] = [{i: ONE} for i in (range(len(matrix)) if wanted is None else wanted)]
    resolve(rows, outputs, work)
    return work.conclude([[output.get(~k, ZERO) for output in outputs] for k in range(len(constants))])


def resolve(rows: dict[int, Row], outputs: list[Row], work: Work) -> None:
    """Given x_i = `rows[i]`, rewrite the linear forms `outputs` in the constants, which are the negative columns."""
    # Many outputs would be rewritten again and again, so they wait for a substitution backwards.
    early, removed = outputs if len(outputs) <= FEW else [], {}
    numeric = len(rows) > FEW and not is_symbolic([w for row in rows.values() for j, w in row.items() if j >= 0])
    if numeric and sum(len(row) - (i in row) for i, row in rows.items()) <= 3.1 * len(rows):
        removed = eliminate(rows, early, work, limit=3)
    solved: dict[int, Row] = {}
    if numeric and len(rows) > FEW:
        with suppress(Unsuited):
            if early or not removed:
                return _resolve_in_integers(rows, outputs, work)
            forms: dict[int, Row] = {i: {i: ONE} for i in rows}
            _resolve_in_integers(rows, list(forms.values()), work)
            solved = forms
    if not solved:
        removed |= eliminate(rows, early, work)
    if not early:
        for i, row in reversed(removed.items()):
            solved[i] = _substitute(row, solved, work)
        for output in outputs:
            _substitute(output, solved, work)
    return None


def _substitute(row: Row, solved: dict[int, Row], work: Work) -> Row:
    for i in [i for i in row if i >= 0]:
        factor = row.pop(i)
        for j, weight in solved[i].items():
            work.charge(weight)
            row[j] = row[j] + factor * weight if j in row else factor * weight
    return row


def _resolve_in_integers(rows: dict[int, Row], outputs: list[Row], work: Work) -> None:
    places = {i: place for place, i in enumerate(rows)}
    system = IntegerSystem(rows, places)
    # A constant with symbols is a right-hand side of its own, solved with 1 in its place.
    sides: dict[tuple[int, RationalFunction | None], dict[int, fmpq]] = {}
    for i, row in rows.items():
        if min(row, default=0) < 0:
            for j, weight in row.items():
                if j < 0:
                    symbol, number = (None, weight) if isinstance(weight, fmpq) else (weight, ONE)
                    sides.setdefault((j, symbol), {})[places[i]] = number
    needed = sorted({places[j] for output in outputs for j in output if j >= 0})
    solutions = _solve(system, list(sides.values()), needed, work)
    for output in outputs:
        terms = [(places[j], output.pop(j)) for j in list(output) if j >= 0]
        for (j, symbol), (numerators, denominator) in zip(sides, solutions, strict=True):
            work.charge_fractions(denominator.bit_length())
            value = sum((weight * numerators[place] for place, weight in terms), ZERO) / denominator
            output[j] = output.get(j, ZERO) + (value if symbol is None else value * symbol)


def _solve(system: IntegerSystem, sides: list[dict[int, fmpq]], needed: list[int], work: Work) -> list[Solution]:
    if system.size > DENSE:
        with suppress(Unsuited):
            return solve_by_lifting(system, sides, needed, work)
    return solve_densely(system, sides, needed, work)
