"""Where the functions and distributions on the reals are defined. Both semantics and the sampler read this table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pcoh.errors import PcohError, Span


class Condition(NamedTuple):
    """`margin` of the arguments is positive; or, unless `strict`, zero."""

    margin: Callable[..., Any]
    strict: bool
    need: str

    def error(self, span: Span | None) -> PcohError:
        return PcohError(f"{self.need}, and with positive probability this is not so", span)


_BIAS = "a probability must lie between 0 and 1"
_SHAPES = "the parameters of `beta` must be positive"
_PROBABILITY = Condition(lambda p: p, False, _BIAS), Condition(lambda p: 1 - p, False, _BIAS)
_FAMILIES = {
    "uniform": (Condition(lambda a, b, *_: b - a, True, "the lower end of `uniform` must be below its upper end"),),
    "normal": (Condition(lambda _, s, *__: s, True, "the standard deviation of `normal` must be positive"),),
    "exponential": (Condition(lambda rate, *_: rate, True, "the rate of `exponential` must be positive"),),
    "beta": (Condition(lambda a, *_: a, True, _SHAPES), Condition(lambda _, b, *__: b, True, _SHAPES)),
}
DOMAINS: dict[str, tuple[Condition, ...]] = {
    **_FAMILIES,
    **{f"{name}_pdf": conditions for name, conditions in _FAMILIES.items()},
    "flip": _PROBABILITY,
    "coin": _PROBABILITY,
    "log": (Condition(lambda x: x, True, "the domain of `log` is the positive reals: its argument must lie there"),),
    "sqrt": (
        Condition(lambda x: x, False, "the domain of `sqrt` has no negative number: its argument must lie in it"),
    ),
    "score": (Condition(lambda r: r, False, "a score must not be negative"),),
}


def no_posterior(evidence: str, span: Span | None) -> PcohError:
    return PcohError(f"`norm` has no posterior to give: the evidence is {evidence}", span)
