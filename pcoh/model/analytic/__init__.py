"""How Pcoh_! computes: a morphism acts on vectors whose entries are truncated power series."""
