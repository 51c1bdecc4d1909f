"""The space that a type denotes, in each of the three languages.

>>> from pcoh.semantics.syntax.types import BOOL, NAT, Arrow, F, U
>>> space_of(Arrow(NAT, BOOL), "ppcf"), space_of(Arrow(NAT, BOOL), "cbv"), space_of(U(Arrow(NAT, F(BOOL))), "cbpv")
(!Nat ⊸ Bool, !(Nat ⊸ Bool), !(Nat ⊸ Bool))
"""

from pcoh.errors import PcohError
from pcoh.model import spaces
from pcoh.model.spaces import Space
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.terms import Language
from pcoh.semantics.syntax.types import Datatypes, Type
lazy from pcoh.model.coalgebras import Coalgebra

_BASE: dict[str, Space] = {"nat": spaces.Nat, "bool": spaces.Bool, "unit": spaces.One, "real": spaces.Real}


def space_of(type: Type, language: Language = "ppcf", datatypes: Datatypes | None = None) -> Space:
    """⟦A⟧. By value and in pCBPV, a computation that returns an A has the same space as a value of type A."""

    def space(type: Type, equations: tuple[tuple[str, Space], ...] | None) -> Space:
        match type:
            case types.Base(name):
                return _BASE[name]
            case types.Data(name):
                return spaces.Variable(name) if equations is None else spaces.Recursive(name, equations, declared=True)
            case types.Product(left, right):
                return space(left, equations) @ space(right, equations)
            case types.Sum(left, right):
                return space(left, equations) + space(right, equations)
            case types.Arrow(domain, codomain):
                argument, result = space(domain, equations), space(codomain, equations)
                if language == "ppcf":
                    return argument.bang >> result
                return (argument >> result).bang if language == "cbv" else argument >> result
            case types.U(computation):
                return space(computation, equations).bang
            case types.F(value):
                return space(value, equations)
            case types.Recursive(name, body):
                return spaces.Recursive(name, ((name, space(body, equations)),))
            case types.TypeVariable(name):
                return spaces.Variable(name)

    declared = tuple(
        (name, spaces.Sum(tuple((label, tuple(space(t, None) for t in fields)) for label, fields in cases.items())))
        for name, cases in (datatypes or {}).items()
    )
    return space(type, declared)


def coalgebra_of(type: Type, language: Language = "ppcf", datatypes: Datatypes | None = None) -> Coalgebra:
    """The !-coalgebra of a value type, which is what lets `let` copy and drop a value."""
    if isinstance(type, types.F):
        raise PcohError("F A is a type of computations, which forgets the coalgebra of A")
    return Coalgebra.of(space_of(type, language, datatypes))
