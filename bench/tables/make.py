"""Writes the tables of bench:tables into a folder, with deltalake and pyiceberg."""
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record

COMMITS, PARTITIONS, FILES_PER_COMMIT, ROWS_PER_FILE = 40, 100, 50, 1000
WORDS = np.array([f"product {number}" for number in range(500)])


def rows_of(commit):
    """Each file has a run of ids of its own, and each commit reaches half of the partitions."""
    count = FILES_PER_COMMIT * ROWS_PER_FILE
    ids = np.arange(commit * count, (commit + 1) * count)
    random = np.random.default_rng(commit)
    return pa.table(
        {
            "id": ids,
            "shop": (ids // ROWS_PER_FILE % PARTITIONS).astype("int32"),
            "at": pa.array(1_700_000_000_000_000 + ids * 1_000_000, pa.timestamp("us", "UTC")),
            "price": random.integers(100, 100_000, count) / 100,
            "product": random.choice(WORDS, count),
        }
    )


def new_iceberg(folder):
    folder.mkdir()
    catalog = SqlCatalog("bench", uri=f"sqlite:///{folder}/_catalog.db", warehouse=folder.as_uri())
    catalog.create_namespace("bench")
    table = catalog.create_table("bench.orders", rows_of(0).schema, location=folder.as_uri())
    with table.update_spec() as spec:
        spec.add_identity("shop")
    return table


def iceberg(folder):
    table = new_iceberg(folder)
    for commit in range(COMMITS):
        table.append(rows_of(commit))


def delta(folder):
    for commit in range(COMMITS):
        write_deltalake(folder, rows_of(commit), mode="append", partition_by=["shop"])


def listed_files(commit, file_count):
    """Opening reads no data file, so those of the large logs are only listed."""
    per_commit = file_count // COMMITS
    for number in range(commit * per_commit, (commit + 1) * per_commit):
        shop = number % PARTITIONS
        yield f"shop={shop}/part-{number:036}.parquet", shop, number * ROWS_PER_FILE, (number + 1) * ROWS_PER_FILE - 1


def delta_log(folder, file_count):
    DeltaTable.create(folder, rows_of(0).schema, partition_by=["shop"])
    for commit in range(COMMITS):
        with open(folder / f"_delta_log/{commit + 1:020}.json", "w") as log:
            for path, shop, first, last in listed_files(commit, file_count):
                stats = {"numRecords": ROWS_PER_FILE, "minValues": {"id": first}, "maxValues": {"id": last}, "nullCount": {"id": 0}}
                add = {"path": path, "partitionValues": {"shop": str(shop)}, "size": 20_000, "modificationTime": 0}
                print(json.dumps({"add": {**add, "dataChange": True, "stats": json.dumps(stats)}}), file=log)


def delta_checkpoint(folder, file_count):
    delta_log(folder, file_count)
    DeltaTable(folder).create_checkpoint()


def iceberg_log(folder, file_count):
    table = new_iceberg(folder)
    for commit in range(COMMITS):
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
            for path, shop, first, last in listed_files(commit, file_count):
                file = DataFile.from_args(
                    content=DataFileContent.DATA,
                    file_path=f"{folder.as_uri()}/data/{path}",
                    file_format=FileFormat.PARQUET,
                    partition=Record(shop),
                    record_count=ROWS_PER_FILE,
                    file_size_in_bytes=20_000,
                    null_value_counts={1: 0},
                    lower_bounds={1: first.to_bytes(8, "little")},
                    upper_bounds={1: last.to_bytes(8, "little")},
                )
                file.spec_id = table.spec().spec_id
                append.append_data_file(file)


request = json.loads(sys.argv[1])
target = Path(request["folder"]).resolve()
shutil.rmtree(target, ignore_errors=True)
MAKERS = {maker.__name__: maker for maker in [delta, iceberg, delta_log, delta_checkpoint, iceberg_log]}
MAKERS[request["kind"]](target, *request["sizes"])
print("{}")
