"""A slider for each parameter of a program."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from pcoh.api.entry import denote
from pcoh.api.subject import Settings, Source, program_of, require_count, settings_of
from pcoh.errors import PcohError
from pcoh.plots.choice import require
lazy from pcoh.notebook.panel import Panel

_MOST_STEPS = 1000


def slider(
    program: Source,
    show: Callable[..., Any] = denote,
    *,
    steps: int = 20,
    language: str | None = None,
    set: Settings = None,
) -> Any:
    """Shows `show(program, set=values)`, as the sliders move each parameter through 0, 1/steps, …, 1.

    The values are exact, and the program is solved anew at each. Parameters in `set` keep their values.
    """
    require("ipywidgets", "notebook")
    parsed, fixed = program_of(program, language), settings_of(set)
    if not (names := [each.name for each in parsed.parameters if each.name not in fixed]):
        raise PcohError("there is no parameter to slide; declare one with `param p`", parsed.span)
    require_count("steps", steps, 1, _MOST_STEPS)
    values = [Fraction(i, steps) for i in range(steps + 1)]
    return Panel(names, values, lambda chosen: show(parsed, set=fixed | chosen))
