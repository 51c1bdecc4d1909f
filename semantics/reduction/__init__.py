"""The operational semantics. It imports nothing from the compiler."""
