"""The Python interface: programs in, results that show themselves out."""
