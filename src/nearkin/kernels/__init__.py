"""Compiled code. Nothing outside this package imports Numba; docs/architecture.md has the map."""
