"""A clear refusal for an argument of the wrong kind."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import ParamSpec, TypeVar

from pcoh.errors import PcohError

P = ParamSpec("P")
T = TypeVar("T")


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Each argument must be of the class that annotates it."""
    declared = signature(function)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        for name, value in declared.bind(*args, **kwargs).arguments.items():
            kind = declared.parameters[name].annotation
            if name != "self" and isinstance(kind, type) and not isinstance(value, kind):
                raise PcohError(f"{function.__name__} needs an argument of class {kind.__name__}, and not {value!r}")
        return function(*args, **kwargs)

    return call
