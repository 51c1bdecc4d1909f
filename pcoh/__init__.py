"""Exact denotational semantics of probabilistic programs."""
