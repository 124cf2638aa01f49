"""Spark and deltalake, for as long as stdin is open. Each line names a function and its arguments, and gets one in answer."""

import json
import os
import sys
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import CommitProperties, DeltaTable, QueryBuilder, Transaction, write_deltalake


@cache
def spark():
    from pyspark.sql import SparkSession

    # The locale sets the encoding of file names in Java.
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, LC_ALL="C.UTF-8")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraClassPath": sys.argv[1],
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.databricks.delta.snapshotPartitions": "1",
        # Not UTC, which would hide a time that was written without its zone.
        "spark.sql.session.timeZone": "Asia/Kolkata",
    }
    return SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()


def spark_query(folder, text, version):
    travel = "" if version is None else f" VERSION AS OF {version}"
    return spark().sql(text.replace("$table", f"delta.`{folder}`{travel}"))


def query(engine, folder, text, version, output):
    if engine == "Spark":
        table = spark_query(folder, text, version).toArrow()
    else:
        builder = QueryBuilder().register("t", DeltaTable(folder, version=version))
        table = pa.table(builder.execute(text.replace("$table", "t")).read_all())
    pq.write_table(table, output, store_schema=False)


def spark_run(folder, *statements):
    for text in statements:
        spark_query(folder, text, None).collect()


def spark_file_count(folder, condition):
    return len(spark_query(folder, f"SELECT * FROM $table WHERE {condition}", None).inputFiles())


def deltalake_append(folder, rows, app_version):
    schema = pa.schema(DeltaTable(folder).schema().to_arrow())
    properties = CommitProperties(app_transactions=[Transaction("judge", app_version)])
    write_deltalake(folder, pa.Table.from_pylist(rows, schema), mode="append", commit_properties=properties)


def deltalake_call(folder, method, *arguments):
    return getattr(DeltaTable(folder), method)(*arguments)


answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
for line in sys.stdin:
    name, *arguments = json.loads(line)
    try:
        answer = {"result": globals()[name](*arguments)}
    except Exception as error:
        answer = {"error": f"{name}: {str(error)[:1500]}"}
    print(json.dumps(answer, default=str), file=answers, flush=True)
