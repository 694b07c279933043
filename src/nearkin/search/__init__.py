"""Finding neighbours. This layer never sees a label."""
