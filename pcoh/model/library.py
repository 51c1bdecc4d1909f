"""The names that `pcoh.model` offers."""

from pcoh.model.points import Arrow, Constructed, Multiset, parse_point, show_point
from pcoh.model.spaces import Bool, Flat, Nat, One, Space, Top, Zero, recursive

__all__ = [
    "Arrow",
    "Bool",
    "Constructed",
    "Flat",
    "Multiset",
    "Nat",
    "One",
    "Space",
    "Top",
    "Zero",
    "parse_point",
    "recursive",
    "show_point",
]
