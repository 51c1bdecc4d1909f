"""Integrals of piecewise elementary functions of independent random variables: in closed form, or enclosed."""
