"""ORC to Parquet by pyarrow for bench:convert, a stripe at a time."""
import json
import re
import sys

import pyarrow.orc as orc
import pyarrow.parquet as pq

request = json.loads(sys.argv[1])
source = orc.ORCFile(request["from"])
with pq.ParquetWriter(request["to"], source.schema) as writer:
    for stripe in range(source.nstripes):
        writer.write_batch(source.read_stripe(stripe))

peak = None
if sys.platform == "linux":
    with open("/proc/self/status") as status:
        peak = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1]) * 1024 / 1e6
print(json.dumps({"peakMB": peak}))
