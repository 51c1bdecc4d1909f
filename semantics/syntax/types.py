"""The types of the three languages."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Base:
    name: str


NAT, BOOL, UNIT, REAL = Base("nat"), Base("bool"), Base("unit"), Base("real")


@dataclass(frozen=True, slots=True)
class Data:
    """A type declared with `type`."""

    name: str


@dataclass(frozen=True, slots=True)
class Product:
    left: Type
    right: Type


@dataclass(frozen=True, slots=True)
class Sum:
    """A + B, with the constructors `inl` and `inr`."""

    left: Type
    right: Type


@dataclass(frozen=True, slots=True)
class Arrow:
    """U A ⊸ B by name, U(A ⊸ F B) by value, and A ⊸ B in pCBPV."""

    domain: Type
    codomain: Type


@dataclass(frozen=True, slots=True)
class U:
    computation: Type


@dataclass(frozen=True, slots=True)
class F:
    value: Type


@dataclass(frozen=True, slots=True)
class Recursive:
    """Fix α. A, which is the same type as its unfolding."""

    name: str
    body: Type


@dataclass(frozen=True, slots=True)
class TypeVariable:
    name: str


type Type = Base | Data | Product | Sum | Arrow | U | F | Recursive | TypeVariable

# Each declared type, with the fields of each of its constructors, in the order of the source.
type Datatypes = dict[str, dict[str, tuple[Type, ...]]]


def unfold(type: Type) -> Type:
    """The same type, with no `Fix` at its head."""
    while isinstance(type, Recursive):
        type = _substitute(type.body, type)
    return type


def _substitute(type: Type, whole: Recursive) -> Type:
    match type:
        case TypeVariable(name) if name == whole.name:
            return whole
        case Product(a, b) | Sum(a, b) | Arrow(a, b):
            return type.__class__(_substitute(a, whole), _substitute(b, whole))
        case U(a):
            return U(_substitute(a, whole))
        case F(a):
            return F(_substitute(a, whole))
        case Recursive(name, body) if name != whole.name:
            return Recursive(name, _substitute(body, whole))
    return type


def constructors(type: Type, datatypes: Datatypes) -> dict[str, tuple[Type, ...]]:
    """The constructors of a sum or a declared type, with their fields; none for any other type."""
    match unfold(type):
        case Data(name):
            return datatypes[name]
        case Sum(left, right):
            return {"inl": (left,), "inr": (right,)}
    return {}


BASES = {base.name: base for base in (NAT, BOOL, UNIT, REAL)}

# Functions on types do recurse, so the front end refuses types that nest deeper or have more parts than this.
DEEPEST_TYPE = 150
LARGEST_TYPE = 5000


def parts(type: Type) -> tuple[Type, ...]:
    match type:
        case Product(a, b) | Sum(a, b) | Arrow(a, b):
            return a, b
        case U(a) | F(a) | Recursive(_, a):
            return (a,)
    return ()


def is_ground(type: Type, datatypes: Datatypes) -> bool:
    """Whether no value of this type holds a function or a thunk."""
    pending, seen = [type], set()
    while pending:
        type = pending.pop()
        if isinstance(type, (Arrow, U, F)):
            return False
        if isinstance(type, Data) and type not in seen:
            seen.add(type)
            pending.extend(field for fields in datatypes[type.name].values() for field in fields)
        pending.extend(parts(type))
    return True
