"""The ORC row of bench:formats: with "to" it writes the file, and without it averages a column."""
import io
import json
import sys
import time

import pyarrow.compute as pc
import pyarrow.orc as orc
import pyarrow.parquet as pq


class CountedFile(io.FileIO):
    bytes_read = 0

    def read(self, size=-1):
        data = super().read(size)
        self.bytes_read += len(data)
        return data


request = json.loads(sys.argv[1])
result = {}
start = time.perf_counter()
if "to" in request:
    source = pq.ParquetFile(request["from"])
    with orc.ORCWriter(request["to"], compression="zstd") as writer:
        for group in range(source.num_row_groups):
            writer.write(source.read_row_group(group))
else:
    file = CountedFile(request["from"])
    column = orc.ORCFile(file).read(["duration_ms"])[0]
    result = {"rows": len(column), "average": pc.mean(column).as_py(), "bytesRead": file.bytes_read}
print(json.dumps({**result, "seconds": time.perf_counter() - start}))
