"""The discrete effects: what each can give, and with what weight."""

from collections.abc import Iterable
from typing import Any

from flint import fmpq

from pcoh.algebra.chains.states import ONE
from pcoh.algebra.rational import Weight, sign
from pcoh.errors import PcohError
from pcoh.semantics.primitives import bias
from pcoh.semantics.reduction.rules import Effect

HALF = fmpq(1, 2)


def breadth(effect: Effect) -> int:
    """At most how many results an effect has."""
    return int(effect.arguments[0]) if effect.name == "rand" else 2


def results(effect: Effect) -> Iterable[tuple[Any, Weight]]:
    """Each result, for `Rules.resume`, with its positive weight. With none, the effect never returns."""
    match effect.name, effect.arguments:
        case "choice", ():
            return (0, HALF), (1, HALF)
        case ("coin" | "flip") as name, (real,):  # coin(r) →r 0, →1−r 1; flip(r) →r true, →1−r false
            p = bias(real, effect.span)
            sides = (0, 1) if name == "coin" else (True, False)
            return [(side, weight) for side, weight in zip(sides, (p, 1 - p), strict=True) if weight != 0]
        case "rand", (n,):  # rand n →1/n k, for each k < n
            weight = ONE / (n or 1)
            return ((k, weight) for k in range(n))
        case "score", (real,):  # score r →r ()
            found = sign(real)
            if found is None:
                raise PcohError(
                    f"the score {real} is not proved to be positive; give the parameters values with --set", effect.span
                )
            if found < 0:
                raise PcohError(f"a score cannot be negative, but this one is {real}", effect.span)
            return [((), real)] if found else []
    raise PcohError(
        f"`{effect.name}` has no discrete reduction rule; `pcoh denote` gives the measure and `pcoh run` samples it",
        effect.span,
    )
