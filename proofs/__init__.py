"""Checks: invariance, adequacy, equivalence, derivations and certificates."""
