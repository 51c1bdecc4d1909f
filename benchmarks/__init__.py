"""pcoh beside its exact peers. Run `python -m benchmarks` in the root of the repository."""
