"""A clear refusal for an argument of the wrong kind."""

from collections.abc import Callable
from functools import cache, wraps
from inspect import signature

from pcoh.errors import PcohError


def checked[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Each argument must be of the class that annotates it."""
    # Not before the first call, since an annotation may name the class that is being defined.
    known = cache(lambda: signature(function))

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        declared = known()
        for name, value in declared.bind(*args, **kwargs).arguments.items():
            kind = declared.parameters[name].annotation
            if name != "self" and isinstance(kind, type) and not isinstance(value, kind):
                raise PcohError(f"{function.__name__} needs an argument of class {kind.__name__}, and not {value!r}")
        return function(*args, **kwargs)

    return call
