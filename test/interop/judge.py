"""judge.py QUESTION FILE...: saves the answer for each FILE, or the error, as FILE.QUESTION.json.

Values are spelled as in test/support/notation.js.
"""
import json
import math
import struct
import sys
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

NANOSECONDS = {"ms": 10**6, "us": 10**3, "ns": 1}
TIME_UNITS = {"milliseconds": "ms", "microseconds": "us", "nanoseconds": "ns"}
SPECIAL_FLOATS = {"nan": "f:NaN", "inf": "f:Infinity", "-inf": "f:-Infinity", "-0.0": "f:-0"}


def clock(nanoseconds, unit):
    minutes, seconds = divmod(nanoseconds // 10**9, 60)
    fraction = str((10**9 + nanoseconds % 10**9) // NANOSECONDS[unit])[1:]
    return "s:%02d:%02d:%02d.%s" % (*divmod(minutes, 60), seconds, fraction)


def plain_values(array):
    """Python's dates and times have too little range and too few digits, so those stay ticks."""
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if pa.types.is_temporal(array.type):
        array = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
    return array.to_pylist()


def speller(kind, leaf):
    if leaf.converted_type == "INTERVAL":
        return lambda raw: {"struct": list(zip(("months", "days", "milliseconds"), struct.unpack("<III", raw)))}
    if leaf.logical_type.type == "UUID":
        return lambda raw: f"s:{UUID(bytes=raw)}"
    # pyarrow gives an ENUM as bytes, and Polars JSON too.
    if leaf.logical_type.type in ("ENUM", "JSON") and kind in (pa.binary(), pa.large_binary()):
        return lambda raw: "s:" + raw.decode()
    if pa.types.is_timestamp(kind):
        return lambda ticks: f"t:{ticks * NANOSECONDS[kind.unit]}"
    if pa.types.is_date(kind):
        return lambda days: f"t:{days * 86_400_000_000_000}"
    if pa.types.is_time(kind):
        # Polars has times in nanoseconds only.
        stored_unit = TIME_UNITS[json.loads(leaf.logical_type.to_json())["timeUnit"]]
        return lambda ticks: clock(ticks * NANOSECONDS[kind.unit], stored_unit)
    if pa.types.is_decimal(kind):
        return "d:{:f}".format
    if pa.types.is_floating(kind):
        return lambda number: SPECIAL_FLOATS.get(repr(number), number)
    if kind in (pa.int64(), pa.uint64()):
        return "i:{}".format
    return lambda x: "x:" + x.hex() if isinstance(x, bytes) else "s:" + x if isinstance(x, str) else x


def spell(array, leaves):
    """`leaves` yields the file's columns in order."""
    kind = array.type
    if pa.types.is_struct(kind):
        fields = [[(field.name, x) for x in spell(array.field(i), leaves)] for i, field in enumerate(kind)]
        slots = [{"struct": members} for members in zip(*fields)]
    elif pa.types.is_nested(kind):
        items, offsets = spell(array.values, leaves), array.offsets.to_pylist()
        slots = [items[start:end] for start, end in zip(offsets, offsets[1:])]
        if pa.types.is_map(kind):
            slots = [{"map": [[x for _, x in entry["struct"]] for entry in entries]} for entries in slots]
    else:
        spell_one = speller(kind, next(leaves))
        return [None if x is None else spell_one(x) for x in plain_values(array)]
    return [slot if is_valid else None for slot, is_valid in zip(slots, array.is_valid().to_pylist())]


def spell_table(table, file):
    leaves = iter(file.schema)
    return [[name, spell(column.combine_chunks(), leaves)] for name, column in zip(table.column_names, table.columns)]


def pyarrow(file, _):
    table = file.read()
    table.validate(full=True)
    return spell_table(table, file)


def polars(file, path):
    from polars import read_parquet

    return spell_table(read_parquet(path).to_arrow(), file)


def stated_bounds(statistics, kind):
    if not statistics.has_min_max:
        return []
    raw = [statistics.min_raw, statistics.max_raw]
    if pa.types.is_float16(kind):
        return [struct.unpack("<e", half)[0] for half in raw]
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return [statistics.min, statistics.max]
    return raw


def compare_statistics(statistics, array):
    values = [x.encode() if isinstance(x, str) else x for x in plain_values(array) if x is not None]
    ordered = [x for x in values if not (isinstance(x, float) and math.isnan(x))]
    stated, actual = stated_bounds(statistics, array.type), ordered and [min(ordered), max(ordered)]
    # Zeros of either sign are the same bound.
    show = lambda bounds: [repr(x + 0.0 if isinstance(x, float) else x) for x in bounds]
    return {
        "hasNaN": len(ordered) < len(values),
        "stated": {"bounds": show(stated), "nullCount": statistics.null_count},
        "actual": {"bounds": show(actual), "nullCount": array.null_count},
    }


def statistics(file, _):
    """Of a file without nesting."""
    return [
        {"column": leaf.name, **compare_statistics(file.metadata.row_group(group).column(i).statistics, column.combine_chunks())}
        for group in range(file.num_row_groups)
        for i, (leaf, column) in enumerate(zip(file.schema, file.read_row_group(group).columns))
    ]


question, *paths = sys.argv[1:]
ask = {"pyarrow": pyarrow, "polars": polars, "statistics": statistics}[question]
for path in paths:
    try:
        opened = pq.ParquetFile(path, page_checksum_verification=True, arrow_extensions_enabled=False)
        outcome = {"answer": ask(opened, path)}
    except Exception as error:
        outcome = {"error": repr(error)}
    Path(f"{path}.{question}.json").write_text(json.dumps(outcome))
