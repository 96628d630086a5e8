"""JSON and JSON Lines. Regular records go to polars, and everything else to Python's parser."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from lowfar.reading.sources.content import Content
from lowfar.reading.sources.frames import unreadable
from lowfar.reading.trials.numbers import may_be_rounded

_STOPS = 200
_NEXT_RECORD = r"\n(?:(?<=[]}]\n)|(?<=[]}][\r ]\n))(?=\s*[{\[])"


def parse_json(content: Content) -> pl.DataFrame | list[Any] | dict[str, Any]:
    if lines := _as_lines(content.data[:]):
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            if (frame := _read_lines(lines)) is not None:
                return frame
    # With commas between its lines, JSON Lines is the inside of a list, as any JSON value is.
    text = re.sub(_NEXT_RECORD, "\n,", str(content.data, "utf-8-sig"))
    try:
        values: list[Any] = json.loads(f"[{text}]", object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise unreadable(content.name, "JSON", error) from None
    return values[0] if len(values) == 1 and isinstance(values[0], list | dict) else values


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        name, _ = Counter(name for name, _ in pairs).most_common(1)[0]
        raise ValueError(f"an object has the name {name!r} twice, and one value would be lost")
    return found


def _as_lines(data: bytes) -> bytes | None:
    """Two or more records as JSON Lines, the one form whose types polars checks strictly.

    A cut that falls inside a record leaves a line that polars refuses.
    """
    if re.match(rb"\{[^\n]*\}\s*\n\s*\{", data):
        return data
    start = re.match(rb"\s*\[\s*(?=\{)", data)
    between = start and re.search(rb"\}\s*,\s*\{", data)
    end = data.rfind(b"]")
    if not (start and between) or data[end + 1 :].strip():
        return None
    records = data[start.end() : end].replace(b"\n", b"\t")  # Neither may stand in a string.
    return records.replace(between[0].replace(b"\n", b"\t"), b"}\n{")


def _read_lines(lines: bytes) -> pl.DataFrame | None:
    """The records, or ``None`` unless polars has read every value exactly."""
    # polars would judge by the first records, which may be of one class and lack a column.
    starts = {
        lines.rfind(b"\n", 0, at) + 1 for at in range(0, len(lines), len(lines) // _STOPS + 1)
    }
    sample = b"\n".join(lines[at : lines.find(b"\n", at) + 1 or None] for at in sorted(starts))
    found = pl.scan_ndjson(sample, infer_schema_length=None).collect_schema()
    if not 0 < len(found) * len(starts) <= 4 * sample.count(b":"):
        return None  # The table would be mostly empty.
    typed = pl.Float64, pl.Int64, pl.Boolean
    schema = {name: dtype if dtype in typed else pl.String for name, dtype in found.items()}
    frame = pl.read_ndjson(lines, schema=schema)
    if any(may_be_rounded(column).any() for column in frame if column.dtype == pl.Float64):
        return None

    def count_in_text(part: str) -> int:
        in_names = sum(name.count(part) * frame[name].count() for name in schema)
        cells = (column for column in frame if column.dtype == pl.String)
        return in_names + sum(int(x.str.count_matches(part, literal=True).sum()) for x in cells)

    # polars passes over a name that is repeated or new to it. Each has a colon, though.
    chars = np.frombuffer(lines, np.uint8)
    blocks = np.array_split(chars, len(chars) // (1 << 20) + 1)
    colons = sum(np.count_nonzero(block == ord(":")) for block in blocks) - count_in_text(":")
    empty = sum(column.null_count() for column in frame)
    nulls = colons - (frame.height * frame.width - empty)
    is_whole = nulls == 0 or nulls == empty == lines.count(b"null") - count_in_text("null")
    return frame if is_whole else None
