"""How tightly each form binds, for the parser and the printer alike."""

from typing import Literal, NamedTuple

BINDER, SEQUENCE, CHOICE, RETURN, OR, AND, COMPARISON, SUM, PRODUCT, NEGATION, APPLICATION, ATOM = range(12)


class Operator(NamedTuple):
    name: str
    level: int
    groups: Literal["left", "right", "neither"]


INFIX = {
    ";": Operator("sequence", SEQUENCE, "right"),
    "⊕": Operator("choice", CHOICE, "left"),
    "||": Operator("or", OR, "right"),
    "&&": Operator("and", AND, "right"),
    "=": Operator("equal", COMPARISON, "neither"),
    "!=": Operator("unequal", COMPARISON, "neither"),
    "<": Operator("less", COMPARISON, "neither"),
    "<=": Operator("at_most", COMPARISON, "neither"),
    ">": Operator("greater", COMPARISON, "neither"),
    ">=": Operator("at_least", COMPARISON, "neither"),
    "+": Operator("add", SUM, "left"),
    "-": Operator("subtract", SUM, "left"),
    "*": Operator("multiply", PRODUCT, "left"),
    "/": Operator("divide", PRODUCT, "left"),
    "//": Operator("quotient", PRODUCT, "left"),
    "%": Operator("remainder", PRODUCT, "left"),
}
PREFIX = {"-": NEGATION, "return": RETURN, "thunk": RETURN}

# The symbol for each primitive that is written as an operator.
SYMBOLS = {operator.name: symbol for symbol, operator in INFIX.items()} | {"monus": "-", "negate": "-"}
