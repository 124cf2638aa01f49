"""Writes random tables as ORC into a folder, each beside a Parquet file of the same rows by the same program."""

import datetime
import decimal
import random
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.orc as orc
import pyarrow.parquet as pq

from datasets import start_spark

folder = Path(sys.argv[1])
chance = random.Random(11)
decimal.getcontext().prec = 80


def integers(bits):
    """Streaks of the shapes that each kind of run is chosen for."""
    low, high = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    while True:
        value = chance.choice([low, high, 0, chance.randint(low, high) >> chance.randrange(bits)])
        width, wide, sign = chance.randrange(bits), chance.randrange(bits), chance.choice([-1, 1])
        shape = chance.choice(["same", "step", "rising", "scattered", "outliers"])
        for _ in range(chance.choice([1, 4, 30, 600])):
            if shape in ("step", "rising"):
                value += sign * (width if shape == "step" else chance.getrandbits(width // 2))
            noise = {"scattered": width, "outliers": wide if chance.random() < 0.02 else width // 4}.get(shape, 0)
            yield max(low, min(high, value + chance.getrandbits(noise)))


def times(kind):
    for value in integers(62 if kind.unit == "ns" else 56):
        # ORC cannot tell the last second before 1970 from the first after it.
        yield value if value >= 0 else value - 10**9


def maker(kind, null_share):
    """A function that gives the next value."""
    if pa.types.is_struct(kind):
        members = {field.name: maker(field.type, chance.choice([0, 0.3])) for field in kind}
        make = lambda: {name: member() for name, member in members.items()}
    elif pa.types.is_map(kind):
        item = maker(kind.item_type, 0.2)
        make = lambda: [(f"k{key}", item()) for key in range(chance.randrange(3))]
    elif pa.types.is_list(kind):
        element = maker(kind.value_type, chance.choice([0, 0.2]))
        make = lambda: [element() for _ in range(chance.randrange(4))]
    elif pa.types.is_integer(kind):
        make = integers(kind.bit_width).__next__
    elif pa.types.is_timestamp(kind):
        make = times(kind).__next__
    elif pa.types.is_decimal(kind):
        digits = lambda: chance.choice([-1, 1]) * chance.randrange(10 ** chance.randint(0, kind.precision))
        make = lambda: decimal.Decimal(digits()).scaleb(-kind.scale)
    else:
        make = {
            "bool": lambda: chance.random() < 0.3,
            "float": lambda: chance.choice([chance.random(), float("inf"), -0.0]),
            "double": lambda: chance.choice([chance.random(), float("nan")]),
            "string": lambda: chance.choice(["", "é", "猫", "word"]) * chance.randrange(9),
            "binary": lambda: chance.randbytes(chance.randrange(5)),
            "date32[day]": lambda: datetime.date.fromordinal(chance.randint(1, 3_652_059)),
        }[str(kind)]
    return lambda: None if chance.random() < null_share else make()


LEAVES = [
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.int64(), pa.float32(), pa.float64()),
    *(pa.string(), pa.binary(), pa.date32()),
    *(pa.decimal128(*digits) for digits in [(9, 2), (18, 18), (19, 0), (38, 10)]),
]
TIMES = [pa.timestamp("us"), pa.timestamp("ns"), pa.timestamp("ns", "UTC")]


def nested(depth):
    if depth == 0:
        return chance.choice(LEAVES)
    inner = nested(depth - 1)
    return chance.choice([pa.list_(inner), pa.map_(pa.string(), inner), pa.struct({"a": inner, "b": nested(0)})])


def random_table(row_count, leaves):
    columns = {}
    for index, kind in enumerate(leaves + [nested(depth) for depth in (1, 2, 3)]):
        make = maker(kind, chance.choice([0, 0, 0, 0.1, 0.9, 1]))
        columns[f"c{index}"] = pa.array([make() for _ in range(row_count)], kind)
    return pa.table(columns)


for codec in ["uncompressed", "zlib", "snappy", "lz4", "zstd"]:
    for version in ["0.11", "0.12"]:
        table = random_table(5000, LEAVES + TIMES)
        settings = {"stripe_size": chance.choice([2**16, 2**26]), "dictionary_key_size_threshold": chance.choice([0, 1])}
        path = folder / f"pyarrow-{codec}-{version}.orc"
        orc.write_table(table, path, compression=codec, file_version=version, **settings)
        # pyarrow loses some values of a struct within a struct as it writes, so what it reads back counts there.
        stored = orc.read_table(path, table.column_names[-3:])
        table = pa.table({name: (stored if name in stored.column_names else table)[name] for name in table.column_names})
        pq.write_table(table, path.with_suffix(".parquet"))

spark = start_spark(folder)


def write_with_spark(name, frame, **options):
    frame.coalesce(1).write.options(**options).orc(str(folder / "parts" / name))
    next((folder / "parts" / name).glob("*.orc")).rename(folder / f"{name}.orc")


for codec in ["zlib", "snappy", "lz4", "zstd"]:
    path = folder / f"spark-{codec}.parquet"
    table = random_table(5000, LEAVES + TIMES[:1])
    # The Julian calendar has no place for ten days of 1582.
    days = [None if day and day.year == 1582 else day for day in table["c10"].to_pylist()]
    pq.write_table(table.set_column(10, "c10", pa.array(days, pa.date32())), path)
    write_with_spark(path.stem, spark.read.parquet(str(path)), compression=codec, **{"orc.compress.size": 4096})

# Spark writes in the zone of its virtual machine. Each wall clock is what Spark itself shows for the value.
for zone in ["America/Los_Angeles", "Asia/Kolkata", "Australia/Lord_Howe", "Europe/Berlin", "GMT+08:00"]:
    java_zones = spark._jvm.java.util.TimeZone
    java_zones.setDefault(java_zones.getTimeZone(zone))
    spark.conf.set("spark.sql.session.timeZone", zone)
    years = [(1, 1581), (1583, 1898), (1901, 1968), (1971, 2040), (2024, 2024), (2041, 9998)]
    starts = [[(datetime.date(year, 1, 2) - datetime.date(1970, 1, 1)).days * 86_400 for year in (a, b + 1)] for a, b in years]
    micros = [chance.randrange(start * 10**6, end * 10**6) for start, end in starts for _ in range(500)]
    name = f"spark-{zone.split('/')[-1].replace(':', '')}"
    pq.write_table(pa.table({"at": pa.array(micros, pa.timestamp("us", "UTC"))}), folder / "instants")
    frame = spark.read.parquet(str(folder / "instants"))
    write_with_spark(name, frame)
    pq.write_table(frame.selectExpr("cast(at as timestamp_ntz) as at").toArrow(), folder / f"{name}.parquet")
