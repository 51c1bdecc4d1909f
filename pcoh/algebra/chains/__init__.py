"""Recursive Markov chains, explored on demand and turned into numbers or equations."""
