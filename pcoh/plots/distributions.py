"""A distribution as bars, and Probⁿ on its way to ⟦M⟧."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

from matplotlib.ticker import MaxNLocator

from pcoh.algebra.numbers import Bounds, Number, add
from pcoh.api.ground import GroundDenotation, Probabilities
from pcoh.api.report import Report, Row
from pcoh.api.subject import Subject, require_count
from pcoh.errors import PcohError
from pcoh.model.points import show_point
from pcoh.plots.canvas import BLUE, COLOURS, GREY, INK, Picture, caption, curve, ends, legible, nested_widths

BARS = 24
_STEPS, _SAMPLES, _CURVES = 60, 60, 4


def distribution(report: Report) -> Picture:
    """A bar for each row. Too many naturals go on an axis; of too many other points, the heaviest are kept."""
    rows, totals = list(report.rows), [row for row in report.totals if row.bar]
    if not rows and not totals:
        raise PcohError("there is no entry to draw; a measure with a density is drawn only at the type real")
    if len(rows) > BARS and all(row.label.isdecimal() and len(row.label) < 16 for row in rows):
        picture = Picture(description="a distribution")
        _spikes(axes := picture.panel(), rows, totals)
    else:
        if len(rows) > BARS:
            heaviest = set(sorted(range(len(rows)), key=lambda i: -ends(rows[i].number)[0])[:BARS])
            rest = add(*(row.number for i, row in enumerate(rows) if i not in heaviest))
            totals.insert(0, Row(f"{len(rows) - BARS:,} more results", rest))
            rows = [rows[i] for i in sorted(heaviest)]
        picture = Picture(height=1.1 + 0.3 * (len(rows) + len(totals)), description="a distribution")
        _bars(axes := picture.panel(), [*rows, *totals], [BLUE] * len(rows) + [GREY] * len(totals))
    scale = "".join(f", {row.label} {caption(row.number)}" for row in report.totals if row.label.startswith("divided"))
    axes.set_title(legible(report.heading + scale, 90), loc="left", fontsize=11)
    return picture


def _spikes(axes: Any, rows: Sequence[Row], totals: Sequence[Row]) -> None:
    places = [int(row.label) for row in rows]
    lowers, uppers = zip(*(ends(row.number) for row in rows), strict=True)
    width = min(6, max(0.8, 280 / (max(places) - min(places) + 1)))
    remarks = [f"{row.label}: {caption(row.number)}" for row in totals]
    if lowers != uppers:
        axes.vlines(places, lowers, uppers, color=BLUE, alpha=0.25, linewidth=width)
        remarks.append("solid: a lower bound; pale: up to an upper bound")
    axes.vlines(places, 0, lowers, color=BLUE, linewidth=width)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("\n".join(["result", *remarks]), fontsize=9)


def _bars(axes: Any, rows: Sequence[Row], colours: Sequence[str]) -> None:
    spans = [ends(row.number) for row in rows]
    longest = max((end for span in spans for end in span if isfinite(end)), default=0) or 1
    for place, (row, span, colour) in enumerate(zip(rows, spans, colours, strict=True)):
        lower, upper = (min(end, 1.05 * longest) for end in span)
        axes.barh(place, lower, color=colour, height=0.7)
        if upper > lower:
            axes.barh(place, upper - lower, left=lower, height=0.7, fill=False, hatch="////", edgecolor=colour, lw=0)
        axes.text(upper + 0.015 * longest, place, caption(row.number), va="center", fontsize=9)
    axes.set_yticks(range(len(rows)), [legible(row.label, 48) for row in rows])
    axes.set(xlim=(0, 1.3 * longest), ylim=(len(rows) - 0.5, -0.5))
    if any(isinstance(row.number, Bounds) for row in rows):
        axes.set_xlabel("solid: a lower bound; hatched: up to an upper bound", fontsize=9)


def convergence(subject: Subject, steps: int | None = None) -> Picture:
    """Probⁿ(M, v) against n for the heaviest values v, each under the line of ⟦M⟧ᵥ."""
    steps = _STEPS if steps is None else steps
    require_count("steps", steps, 0)
    counts = sorted({steps * i // _SAMPLES for i in range(_SAMPLES + 1)})
    stages = [Probabilities(subject, steps=n)._distribution for n in counts]
    limit = GroundDenotation(subject)
    heaviest = set(sorted(limit._outcomes, key=lambda point: -ends(limit._outcomes[point])[0])[:_CURVES])
    series: list[tuple[str, list[Number], Number, str]] = [
        (legible(show_point(point), 20), [stage[point] for stage in stages], limit._outcomes[point], colour)
        for point, colour in zip((p for p in limit._outcomes if p in heaviest), COLOURS, strict=False)
    ]
    if len(limit._outcomes) != 1:
        series.append(("any value", [stage.mass for stage in stages], limit._mass, INK))
    picture = Picture(7, description="Probⁿ converging to ⟦M⟧")
    axes = picture.panel()
    for (label, values, value, colour), width in zip(series, nested_widths(len(series)), strict=True):
        curve(axes, counts, values, f"{label}: limit {caption(value)}", colour, drawstyle="steps-post", linewidth=width)
        for end in set(filter(isfinite, ends(value))):
            axes.axhline(end, color=colour, linestyle=":", linewidth=1)
    axes.set(xlabel="steps n", ylabel="Probⁿ(M, v)", xlim=(0, max(steps, 1)))
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_title("Probⁿ(M, v) climbs to ⟦M⟧ at v (dotted)", loc="left", fontsize=11)
    picture.legend(loc="outside right center", frameon=False, fontsize=9, title="v")
    return picture
