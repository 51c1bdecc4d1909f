"""Which programs have results to count, and those results as web points."""

from typing import Any

from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.numbers import Number, add
from pcoh.errors import PcohError
from pcoh.model.points import Constructed
from pcoh.semantics.reduction.nodes import Node
from pcoh.semantics.syntax import show_type
from pcoh.semantics.syntax.terms import TypedProgram
from pcoh.semantics.syntax.types import F, is_ground, unfold
from pcoh.trampoline import Recursion, each, run


def require_observable(program: TypedProgram) -> None:
    """Refuses a program unless it is closed and returns data with no function or thunk in it."""
    if program.variables:
        raise PcohError(
            f"only a closed program can be run, and this one has the free variable {program.variables[0][0]}",
            program.main.span,
        )
    type = unfold(program.main.type)
    if not is_ground(type.value if isinstance(type, F) else type, program.datatypes):
        raise PcohError(
            "only results of ground type can be observed by running, and this program has type "
            f"{show_type(program.main.type)}; apply it to arguments, or use `pcoh denote`",
            program.main.span,
        )


class Points:
    """Values as web points, which share their parts as the values do."""

    def __init__(self) -> None:
        self._known: dict[Node, Any] = {}

    def of(self, value: Node) -> Any:
        return run(self._point(value)) if value.constant is None else value.constant

    def _point(self, value: Node) -> Recursion[Any]:
        if value.constant is not None:
            return value.constant
        if value not in self._known:
            parts = yield each(self._point(part) for part in value.parts)
            match value.label.form:
                case "return":
                    self._known[value] = parts[0]
                case "pair":
                    self._known[value] = parts
                case _:
                    self._known[value] = Constructed(value.label.datum, parts)
        return self._known[value]


def on_points(distribution: Distribution) -> Distribution:
    """A distribution on values, as one on their points."""
    points = Points()
    outcomes: dict[Any, Number] = {}
    for value, weight in distribution.outcomes.items():
        point = points.of(value)
        outcomes[point] = add(outcomes[point], weight) if point in outcomes else weight
    return Distribution(outcomes, distribution.mass, distribution.reason, distribution.elsewhere)
