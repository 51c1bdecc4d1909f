"""Certificates that numbers are, or enclose, the least solution of a system of equations.

`checker` is the argument, `rings` its arithmetic and `reading` the file format. Those three import nothing else of
pcoh but its errors. `writer` finds certificates, and need not be trusted.
"""
