"""Normal forms over unknown functions: the meaning of a term of any type, as a formula in its arguments."""
