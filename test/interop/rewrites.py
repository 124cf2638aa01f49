"""`write FOLDER` has pandas, pyarrow, Polars and Spark write sources; `judge FOLDER` has each compare rewrites of its own."""

import datetime
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from polars.testing import assert_frame_equal

from datasets import start_spark

ROWS = 40
CALENDAR = "spark.sql.parquet.{}RebaseModeInWrite"
# The type of timestamps, and the calendars of dates and of INT96.
SPARK_MODES = {
    "int96": ("INT96", "CORRECTED", "CORRECTED"),
    "only-int96-legacy": ("INT96", "CORRECTED", "LEGACY"),
    "all-legacy": ("INT96", "LEGACY", "LEGACY"),
    "micros-legacy": ("TIMESTAMP_MICROS", "LEGACY", "LEGACY"),
}


def frame(part, index):
    ids = np.arange(part * ROWS, (part + 1) * ROWS)
    sizes = [["small", "large", None, "medium"][i % 4] for i in ids]
    columns = {
        "id": ids,
        "rank": (ids * 37) % 101,
        "at": pd.date_range("2023-01-15 00:30", periods=ROWS, freq="9D", tz="Asia/Kolkata"),
        "took": pd.to_timedelta(ids, unit="s").astype("timedelta64[ms]"),
        "size": pd.Categorical(sizes, categories=["small", "medium", "large", "never seen"], ordered=True),
        "hue": pd.Categorical([["red", "blue"][i % 2] for i in ids], categories=["green", "red", "blue"]),
        "unset": pd.Categorical([None] * ROWS, categories=["b", "a"], ordered=True),
        "count": pd.array([None if i % 5 == 0 else i for i in ids], dtype="Int64"),
    }
    return pd.DataFrame(columns).set_axis(index)


def pandas_sources(part):
    start = part * ROWS
    indexes = {
        "default": pd.RangeIndex(ROWS),
        "years": pd.RangeIndex(1900 + start, 1900 + start + ROWS, name="year"),
        "falling": pd.RangeIndex(500 - 2 * start, 500 - 2 * (start + ROWS), -2),
        "nanoseconds": pd.RangeIndex(2**60 + 3 * start + 1, 2**60 + 3 * (start + ROWS), 3),
        "named-like-a-column": pd.RangeIndex(start, start + ROWS, name="id"),
        "text": pd.Index([f"row {start + i}" for i in range(ROWS)], name="label"),
        "two-levels": pd.MultiIndex.from_product([[part], range(ROWS)], names=["part", None]),
    }
    for name, index in indexes.items():
        yield f"pandas-{name}", lambda path, index=index: frame(part, index).to_parquet(path, row_group_size=16)
    extended = frame(part, indexes["years"]).assign(month=pd.period_range("2020-01", periods=ROWS, freq="M"))
    extended.attrs = {"limit": float("inf"), "note": 'a "NaN" 12345678901234567890'}
    yield "pandas-extensions", extended.to_parquet
    naive = frame(part, indexes["years"]).assign(naive=pd.Timestamp("2024-02-29 01:02:03.000000004"))
    yield "pandas-int96", lambda path: naive.to_parquet(path, use_deprecated_int96_timestamps=True)
    simple = frame(part, indexes["years"]).drop(columns=["unset"])
    yield "fastparquet-years", lambda path: simple.to_parquet(path, engine="fastparquet")
    picks = (simple["rank"] % 3).to_numpy()
    others = simple.assign(
        grade=pd.Categorical.from_codes(picks, [5, 2, 1]),
        term=pd.Categorical.from_codes(picks, pd.date_range("2020-01-01", periods=3)),
        code=pd.Categorical.from_codes(picks, [b"z", b"\xff", b"a"]),
    )
    yield "fastparquet-categories", lambda path: others.to_parquet(path, engine="fastparquet")


def arrow_sources(part):
    ids = list(range(part * ROWS, (part + 1) * ROWS))
    zoned = pa.timestamp("us", "America/Lima")
    table = pa.table(
        {
            "id": ids,
            "rank": [(i * 37) % 101 for i in ids],
            "vector": pa.array([[i, 0.5] for i in ids], pa.list_(pa.float32(), 2)),
            "text": pa.array(map(str, ids), pa.large_string()),
            "hue": pa.array([["red", "blue"][i % 2] for i in ids], pa.dictionary(pa.int8(), pa.string())),
            "laps": pa.array([[i, None] for i in ids], pa.list_(pa.duration("s"))),
            "seen": pa.array([{"at": i} for i in ids], pa.struct([("at", zoned)])),
            "times": pa.array([[("a", i)] for i in ids], pa.map_(pa.string(), zoned)),
        }
    )
    yield "pyarrow-types", lambda path: pq.write_table(table, path)
    polars = pl.DataFrame(
        {
            "id": ids,
            "rank": [(i * 37) % 101 for i in ids],
            "level": pl.Series([["high", "low"][i % 2] for i in ids], dtype=pl.Enum(["low", "mid", "high"])),
            "levels": pl.Series([["é;1", "low"][: i % 3] for i in ids], dtype=pl.List(pl.Enum(["low", "é;1"]))),
            "kind": pl.Series([["x", "y"][i % 2] for i in ids], dtype=pl.Categorical),
            "took": pl.Series(ids, dtype=pl.Duration("us")),
            "at": pl.Series(ids, dtype=pl.Datetime("ms", "Europe/Oslo")),
        }
    )
    yield "polars-types", polars.write_parquet
    far = [datetime.datetime(year, 3, 1, 1, 2, 3, 4) for year in (1700, 2024, 9999, 2262)] * (ROWS // 4)
    hive = pa.table({"id": ids, "rank": table["rank"], "at": far})
    yield "spark-hive", lambda path: pq.write_table(hive, path, use_deprecated_int96_timestamps=True, store_schema=False)


def write_spark_sources(spark, folder):
    years = "array('0001', '1500', '1582', '1899', '2024', '9999')[cast(id % 6 AS int)]"
    rows = spark.range(2 * ROWS, numPartitions=2).selectExpr(
        "id",
        "(id * 37) % 101 AS rank",
        f"cast(concat({years}, '-03-01') AS date) AS day",
        f"cast(concat({years}, '-03-01 09:30:00.123456') AS timestamp) AS at",
        f"array(named_struct('at', cast(concat({years}, '-07-04 01:02:03') AS timestamp)), NULL) AS stops",
        "cast(id AS decimal(12, 2)) AS price",
    )
    for name, (timestamps, dates, int96) in SPARK_MODES.items():
        spark.conf.set("spark.sql.parquet.outputTimestampType", timestamps)
        spark.conf.set(CALENDAR.format("datetime"), dates)
        spark.conf.set(CALENDAR.format("int96"), int96)
        rows.write.parquet(str(folder / f"spark-{name}"))


def open_spark(folder):
    spark = start_spark(folder)
    spark.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
    return spark


def write(folder):
    sources = folder / "sources"
    for part in (0, 1):
        for name, write_to in [*pandas_sources(part), *arrow_sources(part)]:
            (sources / name).mkdir(parents=True, exist_ok=True)
            write_to(sources / name / f"part-{part}.parquet")
    write_spark_sources(open_spark(folder), sources)


def compare_frames(case, engine):
    def read(paths):
        return pd.concat([pd.read_parquet(path, engine=engine) for path in paths])

    before, after = read(case["sources"]), read(case["results"])
    before = before[before["id"].isin(case["ids"])]
    after = after.iloc[np.argsort(after["id"].to_numpy())]
    if case["source"] == "pandas-default":
        before, after = before.reset_index(drop=True), after.reset_index(drop=True)
    if case["source"] == "pandas-int96":
        # INT96 is always read as nanoseconds, and what replaces it in its own unit.
        before = before.assign(at=before["at"].dt.as_unit("us"))
    if case["source"] == "fastparquet-categories":
        # Only text and bytes stay categorical. The others must keep their values.
        before = before.astype({name: before[name].cat.categories.dtype for name in ("grade", "term")})
    pd.testing.assert_frame_equal(after, before[[name for name in before if name not in case["dropped"]]])


def compare_arrow(case):
    before, after = (pa.concat_tables(map(pq.read_table, case[side])) for side in ("sources", "results"))
    before = before.filter(pc.is_in(before["id"], pa.array(case["ids"]))).drop_columns(case["dropped"])
    assert after.schema == before.schema, after.schema
    assert after.sort_by("id").equals(before.sort_by("id"))


def compare_polars(case):
    before, after = (pl.concat(map(pl.read_parquet, case[side])).sort("id") for side in ("sources", "results"))
    assert_frame_equal(after, before.filter(pl.col("id").is_in(case["ids"])).drop(case["dropped"]))


def compare_spark(case, spark):
    before, after = (spark.read.parquet(*case[side]).orderBy("id") for side in ("sources", "results"))
    before = before.filter(before.id.isin(case["ids"])).drop(*case["dropped"])
    if case["source"] == "spark-hive":
        # pyarrow's INT96 is a wall clock, which Spark shows unmoved only in UTC.
        before = before.withColumn("at", before.at.cast("long") * 1_000_000 + 4)
        after = after.selectExpr("* EXCEPT (at)", "timestampdiff(MICROSECOND, TIMESTAMP_NTZ'1970-01-01', at) AS at")
    assert after.dtypes == before.dtypes, after.dtypes
    rows_before, rows_after = ([*frame.selectExpr("cast(struct(*) AS string)").collect()] for frame in (before, after))
    assert rows_after == rows_before, (rows_after[:3], rows_before[:3])


def judge(folder):
    spark = open_spark(folder)
    comparers = {
        "pandas": lambda case: compare_frames(case, "pyarrow"),
        "fastparquet": lambda case: compare_frames(case, "fastparquet"),
        "pyarrow": compare_arrow,
        "polars": compare_polars,
        "spark": lambda case: compare_spark(case, spark),
    }
    verdicts = {}
    for case in json.loads((folder / "cases.json").read_text()):
        try:
            comparers[case["source"].split("-")[0]](case)
            verdicts[case["name"]] = "same"
        except Exception as error:
            verdicts[case["name"]] = f"{type(error).__name__}: {error}"[:1500]
    (folder / "verdicts.json").write_text(json.dumps(verdicts))


if __name__ == "__main__":
    {"write": write, "judge": judge}[sys.argv[1]](Path(sys.argv[2]))
