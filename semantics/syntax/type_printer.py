"""Types as text."""

from collections.abc import Callable, Mapping

from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.types import Type

_PLAIN = {"->": "{} -> {}", "+": "{} + {}", "*": "{} * {}", "U": "U {}", "F": "F {}", "Fix": "Fix {}. {}"}
_ARROW, _SUM, _PRODUCT, _SIMPLE = range(4)


def show_type(type: Type) -> str:
    """
    >>> show_type(types.Arrow(types.Arrow(types.NAT, types.BOOL), types.Product(types.NAT, types.UNIT)))
    '(nat -> bool) -> nat * unit'
    """
    return write_type(type, _PLAIN, lambda named: named.name)


def write_type(
    type: Type, forms: Mapping[str, str], name: Callable[[types.Base | types.Data | types.TypeVariable], str]
) -> str:
    def write(type: Type, wanted: int) -> str:
        match type:
            case types.Arrow(a, b):
                level, text = _ARROW, forms["->"].format(write(a, _SUM), write(b, _ARROW))
            case types.Sum(a, b):
                level, text = _SUM, forms["+"].format(write(a, _PRODUCT), write(b, _SUM))
            case types.Product(a, b):
                level, text = _PRODUCT, forms["*"].format(write(a, _SIMPLE), write(b, _PRODUCT))
            case types.U(a) | types.F(a):
                level, text = _SIMPLE, forms[type.__class__.__name__].format(write(a, _SIMPLE))
            case types.Recursive(variable, body):
                level, text = _ARROW, forms["Fix"].format(name(types.TypeVariable(variable)), write(body, _ARROW))
            case _:
                return name(type)
        return text if level >= wanted else f"({text})"

    return write(type, _ARROW)
