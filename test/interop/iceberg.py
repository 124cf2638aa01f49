"""Writes Iceberg tables with pyiceberg into the folder given, and prints what pyiceberg reads from them."""
import io
import json
import os
import sys
import uuid
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import transforms as tr
from pyiceberg import types as ty
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema

from spelling import spell_table

folder = sys.argv[1]
catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=f"file://{folder}")
catalog.create_namespace("db")

MOMENTS = [datetime(1965, 3, 4, 5), datetime(1970, 1, 1), datetime(2024, 2, 1) - timedelta(microseconds=1), datetime(2025, 2, 1)]
IDENTITY, BUCKET, TRUNCATE = tr.IdentityTransform(), tr.BucketTransform(7), tr.TruncateTransform(3)
PERIODS = [tr.YearTransform(), tr.MonthTransform(), tr.DayTransform()]
KEYS = {
    "boolean": (ty.BooleanType(), [False, True], [IDENTITY]),
    "int": (ty.IntegerType(), [-4, -1, 0, 35], [IDENTITY, BUCKET, TRUNCATE]),
    "long": (ty.LongType(), [-(2**62), 7, 2**53 + 1], [IDENTITY, BUCKET, TRUNCATE]),
    "double": (ty.DoubleType(), [-1.5, 0.1], [IDENTITY]),
    "decimal": (ty.DecimalType(20, 2), [Decimal("-0.01"), Decimal("1.28"), Decimal("14.20")], [IDENTITY, BUCKET, TRUNCATE]),
    "string": (ty.StringType(), ["", "a/b=c", "é日本語", "😀" * 20], [IDENTITY, BUCKET, TRUNCATE]),
    "binary": (ty.BinaryType(), [b"\x00", b"abcde", b"\xff\xff\xff\xff"], [IDENTITY, BUCKET]),
    "uuid": (ty.UUIDType(), [uuid.UUID(int=n).bytes for n in (255, 2**127 + 5, 2**128 - 1)], [BUCKET]),
    "date": (ty.DateType(), [moment.date() for moment in MOMENTS], [IDENTITY, BUCKET, *PERIODS]),
    "time": (ty.TimeType(), [time(0), time(22, 31, 8, 1)], [IDENTITY]),
    "timestamp": (ty.TimestampType(), MOMENTS, [IDENTITY, BUCKET, *PERIODS, tr.HourTransform()]),
    "instant": (ty.TimestamptzType(), [moment.replace(tzinfo=timezone.utc) for moment in MOMENTS], [IDENTITY]),
}


def state_of(table, snapshot=None):
    rows, file = table.scan(snapshot_id=snapshot).to_arrow().sort_by("id"), io.BytesIO()
    # The spelling goes by Parquet's types.
    pq.write_table(rows, file)
    return {
        "location": table.metadata_location,
        "version": snapshot and str(snapshot),
        "columns": spell_table(rows, pq.ParquetFile(file)),
    }


def partitioned(name, kind, values, transform):
    """Without bounds, so that only its partition can rule a file out."""
    schema = Schema(ty.NestedField(1, "id", ty.IntegerType()), ty.NestedField(2, "key", kind))
    spec = PartitionSpec(PartitionField(2, 1000, transform, "key" if transform is IDENTITY else "part"))
    table = catalog.create_table(f"db.{name}", schema, partition_spec=spec, properties={"write.metadata.metrics.default": "none"})
    table.append(pa.table({"id": range(len(values) + 1), "key": [*values, None]}, schema.as_arrow()))
    return state_of(table)


def evolved(format_version, codec):
    def rows(first):
        return [
            {"id": n, "size": n / 2, "at": {"x": n, "y": str(n)}, "items": [{"a": n}], "day": date(2024, 1, n)}
            for n in range(first, first + 4)
        ]

    schema = pa.schema(
        {
            "id": pa.int32(),
            "size": pa.float32(),
            "at": pa.struct({"x": pa.int32(), "y": pa.string()}),
            "items": pa.list_(pa.struct({"a": pa.int32()})),
            "day": pa.date32(),
        }
    )
    properties = {"format-version": format_version, "write.avro.compression-codec": codec, "commit.manifest-merge.enabled": "true", "commit.manifest.min-count-to-merge": "3"}
    table = catalog.create_table(f"db.evolved_{codec}", schema, properties=properties)
    table.append(pa.Table.from_pylist(rows(1), schema))
    imported = os.path.join(table.location().removeprefix("file://"), "imported.parquet")
    pq.write_table(pa.Table.from_pylist(rows(5), schema), imported)
    table.add_files([imported])
    with table.update_spec() as spec:
        spec.add_field("id", tr.TruncateTransform(2), "pair")
    table.append(pa.Table.from_pylist(rows(9), schema))
    table.delete("id = 2 or id = 10")
    with table.update_schema() as change:
        change.update_column("id", ty.LongType()).update_column("size", ty.DoubleType())
        change.rename_column("at.x", "z").delete_column("at.y").rename_column("items.element.a", "b")
        change.delete_column("day")
    with table.update_schema() as change:
        change.add_column("day", ty.DateType()).add_column(("at", "y"), ty.StringType()).move_first("size")
    return [state_of(table), *(state_of(table, snapshot.snapshot_id) for snapshot in table.snapshots())]


answers = {
    "partitioned": {
        f"{name} by {transform}": partitioned(f"{name}_{index}", kind, values, transform)
        for name, (kind, values, transforms) in KEYS.items()
        for index, transform in enumerate(transforms)
    },
    "evolved": [*evolved("1", "gzip"), *evolved("2", "zstd")],
}
json.dump(answers, sys.stdout)
