"""Least solutions as algebraic functions of parameters and indeterminates."""
