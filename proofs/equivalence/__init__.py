"""Contextual equivalence: a proof that two matrices are equal, or a context that tells the two terms apart."""

from pcoh.proofs.equivalence.decide import equivalence
from pcoh.proofs.equivalence.verdict import Verdict, Witness

__all__ = ["Verdict", "Witness", "equivalence"]
