import subprocess
import sys

LOADS = """
import sys
opened = []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
from api.archive_names import ArchiveNames
from hydration_core.settings import Settings
from hydration_core.storage_settings import StorageSettings
ArchiveNames(Settings(storage=StorageSettings(sys.argv[1])))
print(*opened)
"""


def files_opened(url):
    return subprocess.check_output([sys.executable, "-c", LOADS, url], text=True)


def test_a_buckets_library_is_loaded_before_the_first_submit_waits_for_a_listing(tmp_path):
    opened = files_opened("s3://logs")
    assert all(
        name in opened for name in ("/boto3/", "/service-2.json", "/endpoint-rule-set", "/endpoints.json")
    )
    assert "/boto3/" not in files_opened(str(tmp_path))
