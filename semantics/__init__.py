"""The languages: syntax, types, reduction, and the compilation of terms to equations."""
