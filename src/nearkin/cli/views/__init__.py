"""Results laid out on a `Page`. The commands import these only when they have something to show."""
