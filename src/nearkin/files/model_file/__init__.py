"""The model file: what was learned and the training rows, as arrays and JSON.

No index is stored, so a file does not depend on the processor. `container` lays out the bytes,
`codec` and `rows` turn values into arrays and JSON, and `declared` and `checks` refuse misfits.
"""

from nearkin.files.model_file.container import FORMAT_VERSION
from nearkin.files.model_file.contents import load_model, save_model

__all__ = ["FORMAT_VERSION", "load_model", "save_model"]
