"""Type inference, and the elaboration of programs into typed programs."""

from pcoh.semantics.checking.programs import check, check_definitions, check_together

__all__ = ["check", "check_definitions", "check_together"]
