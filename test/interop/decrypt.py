"""Prints the rows of each encrypted file as one line of JSON, as pyarrow reads them."""
import base64
import json
import sys

import pyarrow.parquet as pq
import pyarrow.parquet.encryption as pe


class UnwrappedKeys(pe.KmsClient):
    def unwrap_key(self, wrapped_key, master_key_identifier):
        return base64.b64decode(wrapped_key)


factory = pe.CryptoFactory(lambda _: UnwrappedKeys())
for path in sys.argv[1:]:
    properties = factory.file_decryption_properties(pe.KmsConnectionConfig(), pe.DecryptionConfiguration())
    file = pq.ParquetFile(path, decryption_properties=properties, page_checksum_verification=True)
    print(json.dumps(file.read().to_pylist()))
