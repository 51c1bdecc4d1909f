"""Terms and types, and their text."""
