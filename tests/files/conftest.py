import pytest

from nearkin.files import streams


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as a file, and return its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of a few lines come in several batches."""
    monkeypatch.setattr(streams, "BLOCK_BYTES", 24)
