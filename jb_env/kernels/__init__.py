"""Compiling with Numba: the decorators, the disk cache, random streams and block moves."""
