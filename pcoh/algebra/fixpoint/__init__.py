"""Least solutions of polynomial systems, one strongly connected component at a time."""
