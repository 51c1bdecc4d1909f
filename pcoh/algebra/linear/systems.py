"""One linear system, by the method that suits its shape."""

from collections.abc import Mapping, Sequence

from pcoh.algebra.linear.elimination import eliminate
from pcoh.algebra.linear.work import ONE, ZERO, Row, Work
from pcoh.algebra.rational import Weight


def solve_linear(
    matrix: Sequence[Mapping[int, Weight]],
    constants: Sequence[Mapping[int, Weight]],
    wanted: Sequence[int] | None = None,
) -> list[list[Weight]]:
    rows = {i: {j: weight for j, weight in row.items() if weight} for i, row in enumerate(matrix)}
    work = Work()
    for k, constant in enumerate(constants):
        for i, weight in constant.items():
            rows[i][~k] = weight
    outputs: list[Row] = [{i: ONE} for i in (range(len(matrix)) if wanted is None else wanted)]
    resolve(rows, outputs, work)
    return work.conclude([[output.get(~k, ZERO) for output in outputs] for k in range(len(constants))])


def resolve(rows: dict[int, Row], outputs: list[Row], work: Work) -> None:
    eliminate(rows, outputs, work)
