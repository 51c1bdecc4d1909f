"""Type inference: from a parsed program to a typed one."""
