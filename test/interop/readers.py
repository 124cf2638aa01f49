"""Each reader takes a file, opened by pyarrow, and its path. It returns what its program read, as an Arrow table.

A program that decodes a Variant gives it as JSON text.
"""
import atexit
import json
from functools import cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def validated(table):
    table.validate(full=True)
    return table


def pyarrow(file, _):
    return validated(file.read())


def pyarrow_dictionary(file, path):
    return validated(pq.read_table(path, read_dictionary=[leaf.path for leaf in file.schema]))


def array_of_objects(objects, kind):
    """Python's objects have no Arrow type, so they are given the file's. Those that do not fit it become text."""
    try:
        return pa.array(objects, kind)
    except pa.ArrowException:
        return pa.array([x if x is None else json.dumps(x, default=repr, ensure_ascii=False, separators=",:") for x in objects])


def table_of_frame(frame, file):
    types = {field.name: field.type for field in file.schema_arrow}

    def array_of(name, series):
        if series.dtype == object:
            return array_of_objects(series.tolist(), types.get(name))
        # A NaN among floats is a value, while other types mark a null with it.
        return pa.array(series, from_pandas=series.dtype.kind != "f")

    return pa.table({name: array_of(name, series) for name, series in frame.items()})


def pandas(file, path):
    from pandas import read_parquet

    # With NumPy's types, a null turns integers into floats, whoever wrote the file.
    has_nulls = any(leaf.max_definition_level > 0 for leaf in file.schema)
    return table_of_frame(read_parquet(path, **({"dtype_backend": "pyarrow"} if has_nulls else {})), file)


def fastparquet(file, path):
    from fastparquet import ParquetFile

    return table_of_frame(ParquetFile(path).to_pandas(), file)


def polars(_, path):
    from polars import read_parquet

    return read_parquet(path).to_arrow()


@cache
def spark_session(folder):
    from datasets import start_spark

    session = start_spark(folder)
    atexit.register(session.stop)
    return session


def spark(_, path):
    frame = spark_session(Path(path).parent).read.parquet(path)
    plainer = {"variant": "to_json({0}) AS {0}", "geometry": "st_asbinary({0}) AS {0}", "geography": "st_asbinary({0}) AS {0}"}
    return frame.selectExpr(*(plainer.get(kind.split("(")[0], "{0}").format(name) for name, kind in frame.dtypes)).toArrow()


@cache
def clickhouse_session():
    from chdb.session import Session

    session = Session()
    atexit.register(session.close)
    session.query("SET input_format_parquet_preserve_order = 1, max_threads = 1, output_format_arrow_string_as_string = 0")
    return session


def clickhouse(_, path):
    session, source = clickhouse_session(), f"file('{path}', Parquet)"
    columns = [line.split("\t")[:2] for line in session.query(f"DESCRIBE {source}", "TSV").data().splitlines()]

    def plainer(name, kind):
        if "JSON" in kind or kind == "Dynamic":
            return f"if({name} IS NULL, NULL, toJSONString({name})) AS {name}"
        return f"wkb({name}) AS {name}" if kind == "Point" else name

    query = f"SELECT {', '.join(plainer(*column) for column in columns)} FROM {source}"
    table = pa.ipc.open_file(session.query(query, "Arrow").bytes()).read_all()
    # ClickHouse has one type for text and bytes, and gives all of it as bytes.
    return pa.table({name: table[name].cast(pa.string()) if kind == "Dynamic" else table[name] for name, kind in columns})


READERS = {reader.__name__: reader for reader in (pyarrow, pyarrow_dictionary, pandas, fastparquet, polars, spark, clickhouse)}
