"""Runs one job on pyarrow, as cell.ts does on the other engines."""
import json
import os
import re
import resource
import statistics
import struct
import sys
import time
import zlib
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def read(path, job, read_dictionary=None):
    equals = job.get("equals")
    filters = equals and [(equals["column"], "=", equals["value"])]
    return pq.read_table(path, columns=job.get("columns"), filters=filters, memory_map=True, read_dictionary=read_dictionary)


def dictionary_columns(path, job):
    """The wanted columns of text whose chunks hold little but a dictionary and its indices."""
    file = min(Path(path).iterdir()) if job.get("isFolder") else path
    group = pq.read_metadata(file).row_group(0)
    chunks = (group.column(index) for index in range(group.num_columns))
    return [
        chunk.path_in_schema for chunk in chunks
        if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
        # A chunk whose dictionary overflowed goes on in plain values, and each of those takes four bytes for its length.
        and chunk.total_uncompressed_size < 4 * chunk.num_values
        and chunk.path_in_schema in job.get("columns", [chunk.path_in_schema])
    ]


def operations_for(request):
    """Each ordinary way to do the job. The fastest counts."""
    job, path = request["job"], request["path"]
    if job["kind"] == "write":
        table = read(path, job)
        return [lambda: pq.write_table(table, request["destination"], compression=job["codec"])]
    if job["kind"] not in ("columns", "lookup"):
        return []
    kept = dictionary_columns(path, job)
    return [lambda: read(path, job)] + ([lambda: read(path, job, kept)] if kept else [])


def add(crc, value):
    if value is None:
        return zlib.crc32(b"null", crc)
    if isinstance(value, str):
        return zlib.crc32(value.encode(), add(crc, len(value.encode())))
    if isinstance(value, datetime):
        return add(crc, (value - EPOCH) // timedelta(milliseconds=1))
    if isinstance(value, (list, dict)):
        for item in [len(value), *value] if isinstance(value, list) else [value[name] for name in sorted(value)]:
            crc = add(crc, item)
        return crc
    return zlib.crc32(struct.pack("d", value), crc)


def checksum(table, checked_rows):
    crc = add(0, table.num_rows)
    # `take` knows no views, which a file of Polars asks for.
    table = table.cast(pa.schema(f.with_type(pa.string()) if f.type == pa.string_view() else f for f in table.schema))
    rows = pa.array(range(0, table.num_rows, table.num_rows // checked_rows + 1), pa.int64())
    for batch in table.take(rows).to_batches(10_000):
        for row in batch.to_pylist():
            crc = add(crc, row)
    return crc


def peak_resident_mb():
    if sys.platform == "linux":
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def measure(operation, request):
    start = time.perf_counter()
    table = operation()
    min_samples = 3 if time.perf_counter() - start > 0.3 else 7
    cell = {"version": pa.__version__, "threads": pa.cpu_count(), "peakMB": peak_resident_mb()}
    if request["job"]["kind"] == "write":
        cell["fileBytes"] = Path(request["destination"]).stat().st_size
        table = pq.read_table(request["destination"])
    cell["checksum"] = checksum(table, request["checkedRows"])
    times = []
    end = time.perf_counter() + request["seconds"]
    while len(times) < min_samples or time.perf_counter() < end:
        del table
        time.sleep(0.005)  # benny pauses as long between samples.
        start = time.perf_counter()
        table = operation()
        times.append((time.perf_counter() - start) * 1000)
    return {**cell, "medianMs": statistics.median(times), "minMs": min(times), "samples": len(times)}


def run_cell(request):
    if request["job"].get("isOnOneCore"):
        pa.set_cpu_count(len(os.sched_getaffinity(0)))
    ways = [measure(operation, request) for operation in operations_for(request)]
    return {**min(ways, key=lambda way: way["medianMs"]), "peakMB": ways[0]["peakMB"]} if ways else None


print(json.dumps(run_cell(json.loads(sys.argv[1]))))
