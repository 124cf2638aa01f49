"""Writes files in Spark's hybrid calendar into a folder, with what Spark reads from them in answers.json."""

import json
import random
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark

from datasets import start_spark

DAY = 86_400
START_OF_1900 = -2_208_988_800
# Spark has no table for these, and asks Java.
OTHER_ZONES = ["Europe/Kyiv", "America/Ciudad_Juarez", "PST", "IST", "CTT", "EST", "MST", "HST"]
OFFSETS = ["Z", "+05:30", "UTC+8", "GMT+8", "GMT-03:30"]
# Before the year 1 Spark asks Java too, so the zones are ones on which the versions of the zone database agree.
ANCIENT_ZONES = ["UTC", "America/Los_Angeles", "Europe/Paris", "Asia/Kolkata", "Pacific/Apia", "Asia/Amman", *OFFSETS]
WRITTEN = {
    "int96": ("America/Los_Angeles", "INT96", "LEGACY", "LEGACY"),
    "micros": ("Asia/Kolkata", "TIMESTAMP_MICROS", "LEGACY", "LEGACY"),
    "millis": ("Europe/Amsterdam", "TIMESTAMP_MILLIS", "LEGACY", "LEGACY"),
    "only-int96": ("Asia/Tokyo", "INT96", "CORRECTED", "LEGACY"),
    "only-dates": ("Pacific/Apia", "INT96", "LEGACY", "CORRECTED"),
    "micros-unmarked": ("Africa/Cairo", "TIMESTAMP_MICROS", "CORRECTED", "LEGACY"),
    "corrected": ("America/Juneau", "INT96", "CORRECTED", "CORRECTED"),
}

chance = random.Random(1582)


def switches_by_zone():
    """The stored seconds at which Spark's own tables change."""
    jar = next((Path(pyspark.__file__).parent / "jars").glob("spark-sql-api_*.jar"))
    records = json.loads(zipfile.ZipFile(jar).read("julian-gregorian-rebase-micros.json"))
    return {record["tz"]: record["switches"] for record in records}


def write_zones(folder):
    """pyarrow stores the values, since Spark would never write some of them, such as 29 February 1500."""
    folder.mkdir()
    switches = switches_by_zone()
    for number, zone in enumerate([*switches, *OTHER_ZONES, *OFFSETS]):
        edges = [*switches.get(zone, switches["UTC"]), START_OF_1900]
        seconds = [edge + step for edge in edges for step in (-DAY, -1, 0, 1)][2:]
        seconds += [chance.randrange(edges[0], 0) for _ in range(10)]
        seconds += [chance.randrange(-4 * 10**9, START_OF_1900) for _ in range(20)]
        if zone in ANCIENT_ZONES:
            seconds += [edges[0] - 1, *(chance.randrange(-3 * 10**11, edges[0]) for _ in range(200))]
        table = pa.table(
            {
                "id": pa.array(range(1000 * number, 1000 * number + len(seconds)), pa.int32()),
                "zone": [zone] * len(seconds),
                "day": pa.array([second // DAY for second in seconds], pa.date32()),
                "at": pa.array([second * 10**6 + 999_999 for second in seconds], pa.timestamp("us", "UTC")),
            }
        )
        marks = {"version": "3.5.0", "legacyDateTime": "", "timeZone": zone}
        with pq.ParquetWriter(folder / f"{number}.parquet", table.schema, store_schema=False) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata({f"org.apache.spark.{key}": value for key, value in marks.items()})


def write_with_spark(spark, folder):
    """Rows from 300 BC to the present, in order, with small pages and Bloom filters."""
    for number, (name, (zone, stored_type, date_mode, int96_mode)) in enumerate(WRITTEN.items()):
        spark.conf.set("spark.sql.session.timeZone", zone)
        spark.conf.set("spark.sql.parquet.outputTimestampType", stored_type)
        spark.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", date_mode)
        spark.conf.set("spark.sql.parquet.int96RebaseModeInWrite", int96_mode)
        rows = spark.sql(f"""
            select int(id + {10_000 * number}) id, day, at, timestamp_ntz'1215-06-15 09:30:00' local,
              array(named_struct('days', array(day, null), 'times', map('at', at)), null) nested
            from (
              select id, if(id % 7 = 3, null, date_from_unix_date(int(id * 283 - 828000))) day,
                if(id % 5 = 1, null, timestamp_millis(id * 24451234567 - 71539200000000)) at
              from range(0, 3000, 1, 1))""")
        options = {
            "parquet.page.row.count.limit": 100,
            "parquet.block.row.count.limit": 1000,
            "parquet.bloom.filter.enabled": "true",
            "parquet.bloom.filter.max.bytes": 2048,
        }
        rows.write.options(**options).parquet(str(folder / name))


def answers_of(spark, folder):
    def read(path, *more):
        frame = spark.read.parquet(str(path)).selectExpr("id", "unix_date(day)", "string(unix_micros(at))", *more)
        return sorted(list(row) for row in frame.collect())

    nested = ["unix_date(nested[0].days[0])", "string(unix_micros(nested[0].times['at']))", "string(local)"]
    return {
        "zones": read(folder / "zones", "zone"),
        "written": {name: read(folder / "written" / name, *nested) for name in WRITTEN},
    }


if __name__ == "__main__":
    root = Path(sys.argv[1])
    write_zones(root / "zones")
    session = start_spark(root)
    write_with_spark(session, root / "written")
    (root / "answers.json").write_text(json.dumps(answers_of(session, root)))
