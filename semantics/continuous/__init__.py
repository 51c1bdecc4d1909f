"""Programs over the reals: their runs as integrals, and their meaning as measures."""
