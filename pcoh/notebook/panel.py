"""The widget behind `slider`."""

from base64 import b64encode
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import ipywidgets

from pcoh.errors import PcohError
from pcoh.markup import html_code, html_output, html_remark


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """`sliders` has a slider for each name, and `result` is what is shown for their values."""

    def __init__(self, names: list[str], values: list[Fraction], compute: Callable[[dict[str, Any]], Any]) -> None:
        options, middle = [(str(value), value) for value in values], values[(len(values) - 1) // 2]
        self.sliders = {
            name: ipywidgets.SelectionSlider(options=options, value=middle, description=name, continuous_update=False)
            for name in names
        }
        self.compute = compute
        self.view = ipywidgets.HTML().add_class("jp-RenderedHTMLCommon")
        super().__init__([*self.sliders.values(), self.view])
        for each in self.sliders.values():
            each.observe(lambda _: self.refresh(), "value")
        self.refresh()

    def refresh(self) -> None:
        # An error at one value, such as a mass of 0 to divide by, is that value's result.
        try:
            self.result = self.compute({name: each.value for name, each in self.sliders.items()})
        except PcohError as error:
            self.result = error
        self.view.value = _html(self.result)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """With the present result beside the widget, for a viewer that has no kernel."""
        values = ", ".join(f"{name} = {each.value}" for name, each in self.sliders.items())
        note = f"At {values}. Run this cell to get the slider."
        still = {"text/html": html_output(self.view.value, html_remark(note)), "text/plain": f"{self.result!r}\n{note}"}
        return dict(super()._repr_mimebundle_(**options)) | still


def _html(result: Any) -> str:
    if hasattr(result, "_repr_html_") and (html := result._repr_html_()):
        return str(html)
    if hasattr(result, "_repr_png_") and isinstance(picture := result._repr_png_(), tuple):
        image, size = picture
        return f'<img width="{size["width"]}" src="data:image/png;base64,{b64encode(image).decode()}">'
    return html_code(str(result))
