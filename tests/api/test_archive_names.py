import subprocess
import sys

LOADS = """
import sys
from api.archive_names import ArchiveNames
from hydration_core.settings import Settings
from hydration_core.storage_settings import StorageSettings
ArchiveNames(Settings(storage=StorageSettings(sys.argv[1])))
print("boto3" in sys.modules)
"""


def loads_boto3(url):
    return subprocess.check_output([sys.executable, "-c", LOADS, url], text=True).strip() == "True"


def test_a_buckets_library_is_loaded_before_the_first_submit_waits_for_a_listing(tmp_path):
    assert loads_boto3("s3://logs") and not loads_boto3(str(tmp_path))
