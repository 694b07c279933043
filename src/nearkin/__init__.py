"""Exact, fast k-nearest-neighbour classification that shows its neighbours."""
