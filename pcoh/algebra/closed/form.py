"""A closed form: a piecewise algebraic function of some symbols, with the definition that it came from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import Symbols


class NoClosedForm(Exhausted):
    """A value that depends on symbols has no formula that could be found and proved."""

    def __init__(self, why: str) -> None:
        super().__init__(why)

    def __str__(self) -> str:
        return (
            f"no closed form: {self.args[0]}; give the parameters values with --set, or ask for coefficients with --at"
        )


class Operation(NamedTuple):
    """Folds `function`, one of the four operations of arithmetic, over the last `arity` values."""

    function: Callable[[Any, Any], Any]
    arity: int


@dataclass(frozen=True)
class ClosedForm:
    """`formula` is a SymPy expression, for people. Values, series and equality come from `program`, in postfix.

    A step of the program is an exact constant, a rational function, an unknown of a system, or an `Operation`.
    """

    symbols: Symbols
    formula: Any
    program: tuple[Any, ...] = field(compare=False, repr=False)
