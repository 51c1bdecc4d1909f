"""What every picture shares: the figure, its colours, and the way from exact numbers and users' text to the page."""

import io
import os
import re
from pathlib import Path
from typing import Any

from matplotlib import font_manager
from matplotlib.figure import Figure
from PIL import Image

from pcoh.algebra.numbers import Bounds, Infinity, Number, decimal, enclosure, is_symbolic, to_text
from pcoh.errors import PcohError, abridged, harmless
from pcoh.files import write_whole

BLUE, ORANGE, RED, GREY, INK = "#4c78a8", "#f58518", "#d1434b", "#9a9a9a", "#222222"
COLOURS = (BLUE, ORANGE, "#54a24b", "#b279a2", "#72b7b2", "#9d755d")
_SAVED_DPI, _MOST_PIXELS, _LONGEST_SIDE = 144, 40_000_000, 30_000
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LARGEST = 10**300


class Picture(Figure):
    """A Matplotlib figure that shows itself in a notebook, and that pyplot does not hold on to."""

    screen_dpi = 90

    def __init__(self, width: float = 6.4, height: float = 3.6, description: str = "", fitted: bool = True) -> None:
        super().__init__(figsize=(width, height), layout="compressed" if fitted else None, facecolor="white")
        self.description = description

    def panel(self, *place: Any, **options: Any) -> Any:
        axes = self.add_subplot(*place, **options)
        axes.spines[["top", "right"]].set_visible(False)
        return axes

    def save(self, path: str | os.PathLike[str]) -> None:
        """In the format that the ending names. A file that is there is replaced only by a whole picture."""
        target, formats = Path(os.path.realpath(path)), ("png", "svg", "pdf")
        if (ending := Path(path).suffix[1:].lower()) not in formats:
            raise PcohError(f"a picture's file ends in .png, .svg or .pdf, and `{abridged(str(path))}` does not")
        try:
            self.savefig(picture := io.BytesIO(), format=ending, dpi=self._dpi_that_fits(), bbox_inches="tight")
            write_whole(target, picture.getvalue())
        except OSError as error:
            raise PcohError(f"cannot write `{abridged(str(path))}`: {error.strerror}") from None

    def _dpi_that_fits(self) -> float:
        width, height = self.get_size_inches()
        return float(min(_SAVED_DPI, (_MOST_PIXELS / width / height) ** 0.5, _LONGEST_SIDE / max(width, height)))

    def __repr__(self) -> str:
        return f"<a picture of {self.description}>"

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """With a palette, which makes a saved notebook a third of the size."""
        full, small = io.BytesIO(), io.BytesIO()
        self.savefig(full, format="png", dpi=self._dpi_that_fits(), bbox_inches="tight")
        image = Image.open(full).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
        image.save(small, "png")
        return small.getvalue(), {"width": round(image.width * self.screen_dpi / self._dpi_that_fits())}


def legible(text: str, longest: int = 60) -> str:
    """Never read as mathematics; and a character that the font lacks is shown as its code point."""
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    text = abridged(harmless(text), longest).replace("$", r"\$")
    text = re.sub(r"\^([0-9]+)", lambda power: power[1].translate(_RAISED), text)
    return "".join(c if font.get_char_index(ord(c)) else f"⟨{ord(c):04X}⟩" for c in text)


def ends(number: Number) -> tuple[float, float]:
    """The same float twice, unless the number is only enclosed."""
    if is_symbolic(number):
        raise PcohError(f"`{abridged(to_text(number))}` has no size to draw; give its symbols values with --set")
    bounds = enclosure(number, 12)
    lower, upper = (
        float("inf" if end > 0 else "-inf") if isinstance(end, Infinity) or abs(end) > _LARGEST else float(end)
        for end in (bounds.lower, bounds.upper)
    )
    return (lower, upper) if isinstance(number, Bounds) else (lower, lower)


def caption(number: Number, equals: str = "") -> str:
    """A short exact value as it is, after `equals`; a long one rounded and marked so, and bounds as bounds."""
    if isinstance(number, Bounds):
        return f"in {number.rounded(3)}".replace("oo", "∞")
    text = to_text(number)
    if text == "oo":
        return f"{equals}∞"
    return equals + legible(text, 24) if is_symbolic(number) or len(text) <= 9 else f"≈ {decimal(number, 4)}"


def nested_widths(count: int) -> list[float]:
    """Each line is thinner than the one before, so that equal curves can all be seen."""
    return [1.2 + min(1.1, 2.6 / count) * (count - 1 - index) + 0.6 * (count == 1) for index in range(count)]


def curve(axes: Any, xs: Any, numbers: list[Number], label: str, colour: str, **style: Any) -> None:
    """Where the numbers are only enclosed, a band between their bounds."""
    lowers, uppers = zip(*map(ends, numbers), strict=True)
    if enclosed := any(isinstance(number, Bounds) for number in numbers):
        axes.fill_between(xs, lowers, uppers, color=colour, alpha=0.2, linewidth=0)
    axes.plot(xs, lowers, color=colour, label=label + " (bounds)" * enclosed, **style)
