"""Tables in and out, and the model file.

Reading runs one way. `unpacking` and `decoding` turn bytes into UTF-8 lines. `formats` picks the
module (`delimited`, `excel`, `arff`, `parquet`, `json_lines`, `sql`) that makes batches of cells;
for text and Excel, `layout` finds the header and `grid` tidies what is under it. `column_types`
then types the columns.

The names in `__init__.pyi` are imported on first use, so that opening a model loads no reader.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
