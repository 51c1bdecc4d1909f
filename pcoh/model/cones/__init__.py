"""Cones, which hold the measures on ℝ beside the coherence spaces; kernels; and stable functions."""
