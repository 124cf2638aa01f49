"""Has one engine read our datasets under a folder and write its own there. The answers go to ENGINE.json."""

import json
import os
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

KEYS = ["country", "day"]


def as_text(value):
    """Dates and decimals in the spelling of datasets.test.js."""
    if isinstance(value, (date, Decimal)):
        return str(value)
    raise TypeError(f"Unexpected {value!r}")


def ask_pyarrow(folder):
    import pyarrow as pa
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    partitioning = ds.partitioning(pa.schema([("country", pa.string()), ("day", pa.date32())]), flavor="hive")
    ours = ds.dataset(folder / "ours", partitioning=partitioning)
    condition = (ds.field("country") == "a/b=c") & (ds.field("id") >= 100)

    table = pq.read_table(folder / "plain.parquet")
    footers = []
    pq.write_to_dataset(table, folder / "pyarrow", partition_cols=KEYS, metadata_collector=footers)
    pq.write_metadata(table.drop_columns(KEYS).schema, folder / "pyarrow/_metadata", metadata_collector=footers)
    return {"rows": ours.to_table().to_pylist(), "filtered": ours.to_table(filter=condition).to_pylist()}


def start_spark(folder):
    from pyspark.sql import SparkSession

    # The locale sets the encoding of file names in Java.
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, LC_ALL="C.UTF-8")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.maxMetadataStringLength": "1000",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def ask_spark(folder):
    sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "examples/spark"))
    from totals import totals_by_country

    spark = start_spark(folder)

    def read(name):
        return spark.read.parquet(str(folder / name))

    def rows_of(frame):
        return [row.asDict(recursive=True) for row in frame.collect()]

    def try_reading(name):
        try:
            return rows_of(read(name))
        except Exception as error:
            return str(error)

    ours = read("ours")
    filtered = ours.where("country = 'a/b=c' AND id >= 100")
    read("plain.parquet").write.partitionBy(*KEYS).parquet(str(folder / "spark"))
    answers = {
        "rows": rows_of(ours),
        "filtered": rows_of(filtered),
        "plan": filtered._jdf.queryExecution().executedPlan().toString(),
        "bounded": rows_of(ours.where("day = DATE'1969-12-31' AND price < -1.5 AND address.city = 'city 1'")),
        "encodings": {path.stem: try_reading(path) for path in (folder / "encodings").iterdir()},
        "totals": list(totals_by_country(spark, str(folder / "ours"), split_bytes=4000).items()),
    }
    spark.stop()
    return answers


if __name__ == "__main__":
    engine, root = sys.argv[1], Path(sys.argv[2])
    ask = {"pyarrow": ask_pyarrow, "spark": ask_spark}[engine]
    (root / f"{engine}.json").write_text(json.dumps(ask(root), default=as_text))
