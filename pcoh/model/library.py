"""The names that `pcoh.model` offers."""

from pcoh.model.analytic.closed import AtLeast
from pcoh.model.blocks import Block
from pcoh.model.coalgebras import Coalgebra, Comonoid, is_coalgebra_morphism
from pcoh.model.cones.cones import Cone, MeasureCone, SpaceCone
from pcoh.model.cones.kernels import Kernel, Measure
from pcoh.model.cones.stability import is_non_decreasing, is_stable
from pcoh.model.exponential import bang, contraction, der, dig, lax_monoidal, promote, seely, seely_unit, weakening
from pcoh.model.generators import extreme_points, generated
from pcoh.model.kleisli import Kleisli
from pcoh.model.matrices import Morphism, Vector
from pcoh.model.monoidal import (
    associator,
    copair,
    curry,
    evaluation,
    identity,
    injection,
    inverse,
    left_unitor,
    pair,
    projection,
    right_unitor,
    symmetry,
    uncurry,
)
from pcoh.model.points import Arrow, Constructed, Multiset, parse_point, show_point
from pcoh.model.spaces import Bool, Flat, Nat, One, Space, Top, Zero, recursive
from pcoh.model.verdicts import Verdict

__all__ = [
    "Arrow",
    "AtLeast",
    "Block",
    "Bool",
    "Coalgebra",
    "Comonoid",
    "Cone",
    "Constructed",
    "Flat",
    "Kernel",
    "Kleisli",
    "Measure",
    "MeasureCone",
    "Morphism",
    "Multiset",
    "Nat",
    "One",
    "Space",
    "SpaceCone",
    "Top",
    "Vector",
    "Verdict",
    "Zero",
    "associator",
    "bang",
    "contraction",
    "copair",
    "curry",
    "der",
    "dig",
    "evaluation",
    "extreme_points",
    "generated",
    "identity",
    "injection",
    "inverse",
    "is_coalgebra_morphism",
    "is_non_decreasing",
    "is_stable",
    "lax_monoidal",
    "left_unitor",
    "pair",
    "parse_point",
    "projection",
    "promote",
    "recursive",
    "right_unitor",
    "seely",
    "seely_unit",
    "show_point",
    "symmetry",
    "uncurry",
    "weakening",
]
