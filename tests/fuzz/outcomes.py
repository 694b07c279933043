"""What the fuzz targets share: choices made from bytes, and what a clear refusal is."""

import traceback
import warnings
from contextlib import contextmanager
from pathlib import Path

import nearkin


class Choices:
    def __init__(self, data):
        self._bytes = iter(data)

    def below(self, bound):
        """0 once the bytes have run out."""
        return int.from_bytes(next(self._bytes, 0) for _ in range(1 + (bound > 256))) % bound

    def among(self, options):
        return options[self.below(len(options))]

    def several(self, options, most):
        return [self.among(options) for _ in range(self.below(most + 1))]

    def text(self):
        """The remaining bytes."""
        return bytes(self._bytes).decode(errors="replace")


@contextmanager
def clear_refusals():
    """Swallows a ValueError only if nearkin worded it, and not a library beneath."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ValueError as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        is_ours = Path(place.filename).is_relative_to(Path(nearkin.__file__).parent)
        if not (is_ours and place.line.startswith("raise")):
            raise
