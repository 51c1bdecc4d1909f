"""Probabilistic coherence spaces: the categories Pcoh, Pcoh_! and Pcoh^!, and cones.

Each name is imported when it is first used, so that `pcoh.model.points` alone stays light.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any
lazy from importlib.util import find_spec

if TYPE_CHECKING:
    from pcoh.model.library import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        # `from pcoh.model import spaces` asks here before it looks for a module.
        if name == "__all__" or not (name.startswith("_") or find_spec(f"{__name__}.{name}")):
            library = import_module("pcoh.model.library")
            if name == "__all__" or name in library.__all__:
                return getattr(library, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__getattr__("__all__"))
