"""The facts that a derivation is written from: the runs behind each equation, and why a solution is the least."""
