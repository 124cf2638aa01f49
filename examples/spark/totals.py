"""Sums the positive quantities of a dataset by country. Spark schedules the work, and Node does it."""

import json
import operator
import os
import shlex
import subprocess
import sys
from pathlib import Path

from pyspark.sql import SparkSession

HERE = Path(__file__).resolve().parent


def totals_by_country(spark, location, split_bytes=2**27):
    plan = ["node", HERE / "plan.mjs", location, str(split_bytes)]
    splits = subprocess.run(plan, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    # pipe() passes on only the environment that it is given.
    environment = {name: value for name, value in os.environ.items() if name == "PATH" or name.startswith("AWS_")}
    task = shlex.join(["node", str(HERE / "task.mjs")])
    return (
        spark.sparkContext.parallelize([split.decode() for split in splits])
        # Without checkCode, a task that crashes would count as one that found no rows.
        .pipe(task, environment, checkCode=True)
        .map(lambda line: tuple(json.loads(line)))
        .reduceByKey(operator.add)
        .collectAsMap()
    )


if __name__ == "__main__":
    print(json.dumps(totals_by_country(SparkSession.builder.getOrCreate(), sys.argv[1])))
