"""Exact numbers, power series and least solutions of polynomial systems. Nothing here knows programs."""
