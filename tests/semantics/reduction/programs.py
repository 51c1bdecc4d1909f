from flint import fmpq

from pcoh.semantics.checking import check
from pcoh.semantics.syntax import parse


def typed(text, language="ppcf", **settings):
    return check(parse(text, language=language), {name: fmpq(value) for name, value in settings.items()})


def lets(depth):
    """A program of that many nested `let`s, which returns `depth` or one more."""
    steps = "".join(f"let x{i + 1} = x{i} + 1 in " for i in range(depth))
    return typed(f"let x0 = 0 in let c = coin in {steps} x{depth} + c")


GEOMETRIC = r"fix (\g. ifz coin then 0 else succ g)"
