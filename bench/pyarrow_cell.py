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


def read(path, job):
    equals = job.get("equals")
    filters = equals and [(equals["column"], "=", equals["value"])]
    return pq.read_table(path, columns=job.get("columns"), filters=filters, memory_map=True)


def operation_for(request):
    job, path = request["job"], request["path"]
    if job["kind"] == "write":
        table = read(path, job)
        return lambda: pq.write_table(table, request["destination"], compression=job["codec"])
    return (lambda: read(path, job)) if job["kind"] in ("columns", "lookup") else None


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


def measure(request):
    if request["job"].get("isOnOneCore"):
        pa.set_cpu_count(len(os.sched_getaffinity(0)))
    operation = operation_for(request)
    if not operation:
        return None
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


print(json.dumps(measure(json.loads(sys.argv[1]))))
