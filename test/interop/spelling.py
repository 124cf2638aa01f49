"""Arrow arrays as values spelled as in test/support/notation.js.

The file's own types choose the spelling, so a reader may widen an integer or change a unit, but not a value.
"""
import json
import struct
from itertools import cycle
from uuid import UUID

import pyarrow as pa

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
TIME_UNITS = {"milliseconds": "ms", "microseconds": "us", "nanoseconds": "ns"}
SPECIAL_FLOATS = {"nan": "f:NaN", "inf": "f:Infinity", "-inf": "f:-Infinity", "-0.0": "f:-0"}


def clock(nanoseconds, unit):
    minutes, seconds = divmod(nanoseconds // 10**9, 60)
    fraction = str((10**9 + nanoseconds % 10**9) // NANOSECONDS[unit])[1:]
    return "s:%02d:%02d:%02d.%s" % (*divmod(minutes, 60), seconds, fraction)


def unwrapped(array):
    if isinstance(array, pa.ExtensionArray):
        return array.storage
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def plain_values(array):
    """Python's dates and times have too little range and too few digits, so those stay ticks."""
    array = unwrapped(array)
    if pa.types.is_temporal(array.type):
        array = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
    return array.to_pylist()


def speller(kind, leaf):
    is_bytes = kind in (pa.binary(), pa.large_binary()) or pa.types.is_fixed_size_binary(kind)
    annotation = json.loads(leaf.logical_type.to_json())
    if leaf.converted_type == "INTERVAL" and is_bytes:
        return lambda raw: {"struct": list(zip(("months", "days", "milliseconds"), struct.unpack("<III", raw)))}
    if leaf.logical_type.type == "UUID" and is_bytes:
        return lambda raw: f"s:{UUID(bytes=raw)}"
    # pyarrow gives an ENUM as bytes, Polars JSON too, and ClickHouse all text.
    if leaf.logical_type.type in ("STRING", "ENUM", "JSON") and is_bytes:
        return lambda raw: "s:" + raw.decode()
    if leaf.logical_type.type == "TIME" and hasattr(kind, "unit"):
        # Polars has times in nanoseconds only, and some readers give a duration, or a moment of 1970-01-01.
        return lambda ticks: clock(ticks * NANOSECONDS[kind.unit], TIME_UNITS[annotation["timeUnit"]])
    if pa.types.is_timestamp(kind):
        return lambda ticks: f"t:{ticks * NANOSECONDS[kind.unit]}"
    if pa.types.is_date(kind):
        return lambda days: f"t:{days * 86_400_000_000_000}"
    is_integer = leaf.logical_type.type in ("NONE", "INT") and leaf.physical_type in ("INT32", "INT64")
    if is_integer and not pa.types.is_floating(kind):
        return "i:{}".format if leaf.physical_type == "INT64" else int
    if pa.types.is_decimal(kind):
        return "d:{:f}".format
    if pa.types.is_floating(kind):
        return lambda number: SPECIAL_FLOATS.get(repr(number), number)
    return lambda x: "x:" + x.hex() if isinstance(x, bytes) else "s:" + x if isinstance(x, str) else x


def spell(array, leaves):
    """`leaves` yields the file's columns in order."""
    array = unwrapped(array)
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
    leaves = cycle(file.schema)
    stored_types = {field.name: field.type for field in file.schema_arrow}

    def array_of(name):
        array = table[name].combine_chunks()
        # A duration is spelled as a count of the file's unit.
        is_duration = pa.types.is_duration(array.type) and pa.types.is_duration(stored_types[name])
        return array.cast(stored_types[name]) if is_duration else array

    return [[name, spell(array_of(name), leaves)] for name in table.column_names]
