"""The built-in names, and the type of each primitive."""

from pcoh.semantics.checking.shapes import BOOL, NAT, REAL, UNIT, Shape
from pcoh.semantics.primitives import DISTRIBUTIONS, FUNCTIONS

# In a signature, the result comes last. NUMBER is nat or real, and ANY is any type: the same one throughout.
NUMBER, ANY = "number", "any"

SIGNATURES: dict[str, tuple[Shape | str, ...]] = {
    **dict.fromkeys(("succ", "pred", "rand"), (NAT, NAT)),
    **dict.fromkeys(("add", "subtract", "multiply", "min", "max"), (NUMBER, NUMBER, NUMBER)),
    **dict.fromkeys(("monus", "quotient", "remainder"), (NAT, NAT, NAT)),
    **dict.fromkeys(("less", "at_most", "greater", "at_least"), (NUMBER, NUMBER, BOOL)),
    **dict.fromkeys(("equal", "unequal"), (ANY, ANY, BOOL)),
    **dict.fromkeys(("and", "or"), (BOOL, BOOL, BOOL)),
    **{name: (REAL,) * (arity + 1) for name, arity in (FUNCTIONS | DISTRIBUTIONS).items()},
    "abs": (NUMBER, NUMBER),
    "divide": (REAL, REAL, REAL),
    "negate": (REAL, REAL),
    "real": (NAT, REAL),
    "not": (BOOL, BOOL),
    "coin": (REAL, NAT),
    "flip": (REAL, BOOL),
    "assume": (BOOL, UNIT),
    "score": (REAL, UNIT),
    "norm": (ANY, ANY),
}

# The primitives that have a name in the source, under each such name.
NAMED = {
    **{name: name for name in ("succ", "pred", "not", "min", "max", "abs", "real", *FUNCTIONS, *DISTRIBUTIONS)},
    **{name: name for name in ("coin", "flip", "rand", "assume", "score", "norm")},
    "bernoulli": "flip",
    "π": "pi",
}
TRUTHS = {"true": True, "false": False}
BUILT_INS = frozenset({*NAMED, *TRUTHS, "omega", "obs"})
