import io
import random
import zipfile

import pytest

from tests.support.archives import gz, lines
from tests.support.reading import KEY, line, read_bytes

DOCUMENTS = [line(f"é {n}", n, nested={"a": [{"timestamp": n}, "}{"]}) for n in range(40)]
MESSAGES = [document["message"] for document in DOCUMENTS]
NDJSON = lines(DOCUMENTS, ensure_ascii=False)


def zipped():
    with zipfile.ZipFile(out := io.BytesIO(), "w") as file:
        file.writestr("a.json", NDJSON)
    return out.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PAR1\x15\x04" + NDJSON, "Parquet"),
        (NDJSON.decode().encode("utf-16"), "UTF-16"),
        (gz(NDJSON.decode().encode("utf-16-le")), "UTF-16"),
        (NDJSON.decode().encode("utf-16-be"), "UTF-16"),
        (zipped(), "zip"),
        (random.Random(1).randbytes(5000), "binary data"),
    ],
    ids=range(6),
)
def test_what_is_not_text_fails_by_name_with_the_cause(data, cause):
    outcome = read_bytes(data)
    assert outcome.records == [] and outcome.error.startswith(KEY) and cause in outcome.error
