"""judge.py QUESTION FILE...: saves the answer for each FILE, or the error, as FILE.QUESTION.json.

A question is the name of a reader, whose answer is the file's values, or one of QUESTIONS.
"""
import json
import math
import struct
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from readers import READERS, clickhouse_session
from spelling import plain_values, spell_table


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


def clickhouse_skipping(_, path):
    """For each query in FILE.queries.json: its rows, and how far it moved ClickHouse's own counters."""
    session = clickhouse_session()

    def rows_of(query):
        return json.loads(session.query(query, "JSONCompact").bytes())["data"]

    def counters():
        query = "SELECT name, value FROM system.events WHERE name LIKE 'Parquet%' SETTINGS system_events_show_zero_values = 1"
        return {name: int(value) for name, value in rows_of(query)}

    def run(query):
        before = counters()
        rows = rows_of(query)
        return {"rows": rows, **{name: value - before[name] for name, value in counters().items()}}

    return {name: run(query) for name, query in json.loads(Path(f"{path}.queries.json").read_text()).items()}


QUESTIONS = {"statistics": statistics, "clickhouse-skipping": clickhouse_skipping}

question, *paths = sys.argv[1:]
ask = QUESTIONS.get(question) or (lambda file, path: spell_table(READERS[question](file, path), file))
for path in paths:
    try:
        opened = pq.ParquetFile(path, page_checksum_verification=True, arrow_extensions_enabled=False)
        outcome = {"answer": ask(opened, path)}
    except BaseException as error:  # A panic in Polars is no Exception.
        outcome = {"error": f"{type(error).__name__}: {error}"}
    Path(f"{path}.{question}.json").write_text(json.dumps(outcome))
