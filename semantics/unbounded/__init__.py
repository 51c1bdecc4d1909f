"""Exact meanings of programs with infinitely many states, by running them on symbolic values.

`symbolic` has those values, `flow` finds where values can grow, and `machine` takes one step. `windows` decides what
part of a state a call may hide, and `search` closes a finite `grammar` of calls and draws. `counting` and `listing`
read that grammar, and `meaning` answers questions from them.
"""
