"""Probabilistic coherence spaces."""
