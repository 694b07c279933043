"""The command line: it parses, calls the library and prints.

Each command has a file under `commands`, and `options` holds the groups that they share. So that
`--help` answers at once, a command imports the library only when it runs.
"""

from nearkin.cli.app import main, run

__all__ = ["main", "run"]
