"""A Parquet file's rows, as the JSON objects that they would be. pyarrow is large, so it comes as an extra."""

import shutil
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import msgspec

from seamwatch.primitives.errors import UnusableInput

MAGIC = b"PAR1"

_ROWS_AT_ONCE = 256


def rows(stream: IO[bytes]) -> Iterator[dict[str, Any]]:
    """Raises UnusableInput without pyarrow, and ValueError for a damaged file."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise UnusableInput(
            "reading Parquet needs an extra: run `pip install '.[parquet]'` in the folder of seamwatch's source"
        ) from error

    with tempfile.TemporaryFile() as spool:  # the index is at the file's end, and a pipe cannot be sought
        shutil.copyfileobj(stream, spool)
        try:
            for batch in pyarrow.parquet.ParquetFile(spool).iter_batches(_ROWS_AT_ONCE):
                # Python's datetime has no nanoseconds.
                fields = [
                    field.with_type(pyarrow.timestamp("us")) if pyarrow.types.is_timestamp(field.type) else field
                    for field in batch.schema
                ]
                table = batch.cast(pyarrow.schema(fields), safe=False)
                yield from msgspec.to_builtins(table.to_pylist(maps_as_pydicts="lossy"), str_keys=True, enc_hook=str)
        except (pyarrow.ArrowException, OSError) as error:
            raise ValueError(f"the Parquet file is cut off or damaged: {error!s:.200}") from error
