"""Has each engine look up every value of our partition keys, and write the same values as partitions of its own."""

import json
import sys
from pathlib import Path

from datasets import start_spark

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def attempt(work):
    try:
        return sorted(work())
    except Exception as error:
        return f"Failed: {str(error)[:300]}"


def look_up(root, cases, ids_where):
    """`ids_where(folder, case, text)` gives the ids whose key is `text`: null for None, and any value for `...`."""
    return {
        name: {
            "found": [attempt(lambda: ids_where(root / "ours" / name, case, text)) for text in case["texts"]],
            "pruned": attempt(lambda: ids_where(root / "damaged" / name, case, case["texts"][0])),
            "unpruned": attempt(lambda: ids_where(root / "damaged" / name, case, ...)),
        }
        for name, case in cases.items()
    }


def ask_spark(root, cases):
    from pyspark.sql import functions as f

    spark = start_spark(root)
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    spark.sparkContext.setLogLevel("OFF")
    frames = {}

    def ids_where(folder, case, text):
        if folder not in frames:
            frames[folder] = spark.read.parquet(str(folder))
        frame = frames[folder]
        if text is not ...:
            frame = frame.where(f.col("k").isNull() if text is None else f.col("k") == f.lit(text).cast(case["sql"]))
        return [row.id for row in frame.collect()]

    answers = look_up(root, cases, ids_where)
    for name in cases:
        spark.read.parquet(str(root / f"{name}.parquet")).write.partitionBy("k").parquet(str(root / "spark" / name))
    spark.stop()
    return answers


def ask_pyarrow(root, cases):
    import pyarrow as pa
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    for name, case in cases.items():
        table = pq.read_table(root / f"{name}.parquet")
        pq.write_to_dataset(table, root / "pyarrow" / name, partition_cols=["k"])
        case["keys"] = table["k"]

    def ids_where(folder, case, text):
        # pyarrow infers only integers. It takes text without a zone only for a timestamp without one.
        keys = case["keys"].cast(pa.timestamp("us")) if pa.types.is_timestamp(case["keys"].type) else case["keys"]
        # It makes no decimal of a folder's name, not even in its own datasets.
        keys = keys.cast(pa.string()) if pa.types.is_decimal(keys.type) else keys
        dataset = ds.dataset(folder, partitioning=ds.partitioning(pa.schema([("k", keys.type)]), flavor="hive"))
        if text is ...:
            return dataset.to_table()["id"].to_pylist()
        key = ds.field("k")
        tests = {None: key.is_null(), "NaN": key.is_nan()}
        condition = tests.get(text, key == keys[case["texts"].index(text)])
        return dataset.to_table(filter=condition)["id"].to_pylist()

    return look_up(root, cases, ids_where)


def ask_clickhouse(root, cases):
    from chdb import session

    clickhouse = session.Session()
    clickhouse.query("SET session_timezone = 'UTC'")

    def ids_where(folder, case, text):
        names = [path.name for path in folder.glob("k=*") if path.name != f"k={HIVE_NULL}"]
        if text is None or any("%" in name for name in names):
            # ClickHouse knows neither Hive's null nor escapes, whoever wrote them. They take a function of the text.
            pattern, stored = "*", "String"
            key = f"CAST(decodeURLComponent(nullIf(k, '{HIVE_NULL}')) AS Nullable({case['clickhouse']}))"
        else:
            pattern, stored, key = "{" + ",".join(names) + "}", case["clickhouse"], "k"
        tests = {...: "true", None: f"{key} IS NULL", "NaN": f"isNaN({key})"}
        condition = tests.get(text, f"{key} = '{text}'")
        source = f"file('{folder}/{pattern}/*.parquet', Parquet, 'id Int32, k {stored}')"
        return [int(line) for line in str(clickhouse.query(f"SELECT id FROM {source} WHERE {condition}", "CSV")).split()]

    answers = look_up(root, cases, ids_where)
    for name in cases:
        target = f"file('{root}/clickhouse/{name}/k={{_partition_id}}/data.parquet', Parquet)"
        rows = f"SELECT id, assumeNotNull(k) AS k FROM (SELECT * FROM file('{root}/{name}.parquet') WHERE k IS NOT NULL)"
        clickhouse.query(f"INSERT INTO FUNCTION {target} PARTITION BY encodeURLComponent(toString(k)) {rows}")
    return answers


if __name__ == "__main__":
    engine, root = sys.argv[1], Path(sys.argv[2])
    ask = {"spark": ask_spark, "pyarrow": ask_pyarrow, "clickhouse": ask_clickhouse}[engine]
    (root / f"{engine}.json").write_text(json.dumps(ask(root, json.loads((root / "cases.json").read_text()))))
