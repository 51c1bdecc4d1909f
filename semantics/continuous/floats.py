"""The primitives on arrays of floats, for the sampler."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import betaln, xlog1py, xlogy

type Floats = NDArray[np.float64]


def _beta_pdf(a: Floats, b: Floats, x: Floats) -> Any:
    values = np.exp(xlogy(a - 1, x) + xlog1py(b - 1, -x) - betaln(a, b))
    return np.where((x >= 0) & (x <= 1) & np.isfinite(values), values, 0)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(np, name) for name in ("add", "subtract", "multiply", "divide", "abs", "equal", "less", "greater")
    },
    **{name: getattr(np, name) for name in ("log", "exp", "sqrt", "sin", "cos")},
    **{"negate": np.negative, "min": np.minimum, "max": np.maximum, "pi": lambda: np.pi},
    **{"unequal": np.not_equal, "at_most": np.less_equal, "at_least": np.greater_equal},
    "uniform_pdf": lambda a, b, x: ((a <= x) & (x <= b)) / (b - a),
    "normal_pdf": lambda mean, sd, x: np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi)),
    "exponential_pdf": lambda rate, x: np.where(x >= 0, rate * np.exp(-rate * x), 0),
    "beta_pdf": _beta_pdf,
}


def draw(random: np.random.Generator, name: str, arguments: list[Floats], count: int) -> Floats:
    """Never an end of the unit interval, which has measure 0 and is outside the domain of `log`."""
    if name == "exponential":
        return random.exponential(1 / arguments[0], count)
    if name in ("normal", "uniform"):
        values: Floats = getattr(random, name)(*arguments, count)
        return values
    unit = random.random(count) if name == "sample" else random.beta(arguments[0], arguments[1], count)
    return np.clip(unit, np.finfo(float).tiny, np.nextafter(1, 0))
