"""Times deltalake or pyiceberg on one question. Each sample opens the table anew."""
import json
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

request = json.loads(sys.argv[1])
folder = Path(request["folder"])
where = " and ".join(f"{column} = {value}" for column, value in request.get("filter", {}).items())

if request["format"] == "delta":
    from deltalake import DeltaTable, QueryBuilder

    def read():
        query = QueryBuilder().register("orders", DeltaTable(folder))
        return pa.table(query.execute("select * from orders" + (where and f" where {where}")).read_all())
else:
    from pyiceberg.table import StaticTable

    metadata = str(max(folder.glob("metadata/*.metadata.json")))

    def read():
        return StaticTable.from_metadata(metadata).scan(where or "true").to_arrow()


table = read()
samples = []
while len(samples) < request["minSamples"] or sum(wall for wall, _ in samples) < request["seconds"]:
    wall, cpu = time.perf_counter(), time.process_time()
    read()
    samples.append((time.perf_counter() - wall, time.process_time() - cpu))
ms, cpu_ms = (1000 * sorted(times)[len(times) // 2] for times in zip(*samples))
print(json.dumps({"ms": ms, "cpuMs": cpu_ms, "rows": table.num_rows, "idSum": pc.sum(table["id"]).as_py()}))
