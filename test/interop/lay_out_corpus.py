"""lay_out_corpus.py CHECKOUT FOLDER: arranges a checkout of apache/parquet-testing as MARQUETRY_CORPUS expects it.

Each file that can be read gets its values beside it as FILE.json.gz, by pyarrow.
"""
import gzip
import json
import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq
from readers import READERS
from spelling import spell_table

# These must be refused, or are too large to be compared value by value.
SPECIAL = ["datapage_v1-corrupt-checksum", "rle-dict-uncompressed-corrupt-checksum", "large_string_map.brotli"]
# Its keys are wrapped by a key service, and not looked up by their names.
WRAPPED_KEYS = "external_key_material_java.parquet.encrypted"
DIGITS = "0123456789" * 4
KEYS = {
    "aadPrefix": "tester",
    "aes128": {"kf": DIGITS[:16], "kc1": DIGITS[1:16] + "0", "kc2": DIGITS[1:16] + "1"},
    "aes256": {"kf": DIGITS[:32], **{f"kc{n}": DIGITS[1:32] + str(n + 1) for n in range(1, 9)}},
}

checkout, folder = map(Path, sys.argv[1:])


def copy(source, part):
    (folder / part).mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(source, folder / part))


def copy_with_values(source, part):
    path = copy(source, part)
    try:
        file = pq.ParquetFile(path, arrow_extensions_enabled=False)
        values = spell_table(READERS["pyarrow"](file, path), file)
    except (OSError, ValueError) as error:
        print(f"{part}/{path.name} is left out of the comparisons, as pyarrow cannot read it: {error}", file=sys.stderr)
        return
    Path(f"{path}.json.gz").write_bytes(gzip.compress(json.dumps(values).encode()))


data = checkout / "data"
if not data.is_dir():
    sys.exit(f"{checkout} is no checkout of apache/parquet-testing: it has no folder named data.")
for source in data.glob("*.parquet"):
    if source.stem in SPECIAL:
        copy(source, "special")
    else:
        copy_with_values(source, "data")
for source in data.glob("geospatial/*.parquet"):
    copy_with_values(source, "geospatial")
for source in data.rglob("*.encrypted"):
    if source.name != WRAPPED_KEYS:
        copy(source, "encrypted" / source.parent.relative_to(data))
(folder / "encrypted/keys.json").write_text(json.dumps(KEYS))
for part in ["variant", "shredded_variant"]:
    shutil.copytree(checkout / part, folder / part, dirs_exist_ok=True)
