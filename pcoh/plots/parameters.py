"""A probability against its parameter, and the places where its formula changes."""

from typing import Any

from flint import fmpq
lazy import sympy

from pcoh.algebra.numbers import Number, substitute, to_sympy
from pcoh.algebra.rational import Symbol
from pcoh.api.ground import GroundResult
from pcoh.errors import PcohError
from pcoh.model.points import show_point
from pcoh.plots.canvas import COLOURS, GREY, INK, RED, Picture, caption, curve, ends, legible, nested_widths
from pcoh.semantics.meaning.methods import is_stochastic

_SAMPLES = 80


def against_parameter(result: GroundResult) -> Picture:
    names = result._subject.parameters
    if len(names) != 1:
        advice = "give all but one of them values with --set" if names else "declare one with `param p`"
        raise PcohError(f"this picture needs one parameter, and the program has {len(names)}; {advice}")
    symbol = Symbol(names[0], "parameter")
    series = [(f"returns {show_point(point)}", number) for point, number in result._outcomes.items()]
    more = len(series) > len(COLOURS) or not result.complete
    lines = [(*line, colour) for line, colour in zip(series, COLOURS, strict=False)]
    if len(series) != 1 and not result._normalize:
        lines.append(("returns anything", result._mass, INK))
    changes = sorted({place for _, number, _ in lines for place in transitions(number)}, key=float)
    # The range is open, and a formula may have a pole at its ends.
    grid = {fmpq(1, 1000), fmpq(999, 1000), *(fmpq(i, _SAMPLES) for i in range(1, _SAMPLES))}
    values = sorted(grid | {fmpq(round(float(place) * 10**6), 10**6) for place in changes})
    picture = Picture(6.8, description="a probability against its parameter")
    name = legible(names[0], 20)
    axes = picture.panel(
        xlabel=name, ylabel="probability" if is_stochastic(result._subject.core) else "weight", xlim=(0, 1)
    )
    for (label, number, colour), width in zip(lines, nested_widths(len(lines)), strict=True):
        heights = [substitute(number, {symbol: value}) for value in values]
        curve(axes, list(map(float, values)), heights, legible(label, 28), colour, linewidth=width)
        if infinite := [float(x) for x, y in zip(values, heights, strict=True) if ends(y)[0] == float("inf")]:
            axes.axvspan(min(infinite), max(infinite), color=GREY, alpha=0.15, label=f"{legible(label, 20)}: ∞")
    for place in changes:
        axes.axvline(float(place), color=RED, linestyle=":", label=f"transition: {name} {caption(place, '= ')}")
    axes.set_ylim(0, max(1.05, axes.get_ylim()[1]))
    axes.set_title(f"{result._name()[0]} against {name}{', the first results' * more}", loc="left", fontsize=11)
    picture.legend(loc="outside right center", frameon=False, fontsize=9)
    return picture


def transitions(number: Number) -> list[Any]:
    """The values in (0, 1) of the one symbol at which a formula passes from one case to another."""
    formula = to_sympy(number)
    if not getattr(formula, "free_symbols", None):
        return []
    [p] = formula.free_symbols
    borders = [test.lhs - test.rhs for test in formula.atoms(sympy.core.relational.Relational)]
    borders += [a - b for extreme in formula.atoms(sympy.Min, sympy.Max) for a, b in sympy.subsets(extreme.args, 2)]
    borders += [size.args[0] for size in formula.atoms(sympy.Abs)]
    places = set()
    for border in borders:
        numerator = sympy.together(border).as_numer_denom()[0]
        if numerator.is_polynomial(p) and (polynomial := sympy.Poly(numerator, p)).domain.is_ZZ:
            places |= set(polynomial.real_roots())
        else:
            places |= set(sympy.solve(numerator, p))
    return [place for place in places if place.is_real and 0 < place < 1]
