import subprocess
import sys

import pytest

from tests.support.archives import lines, write
from tests.support.reading import KEY, line

SLOW_TO_IMPORT = {"boto3", "celery", "flask", "psycopg2", "redis", "rich", "urllib3"}


@pytest.mark.parametrize("arguments", ["--help", "scan . a --from 2024-07-03 --to 2024-07-04"])
def test_a_command_imports_no_slow_library_that_it_does_not_use(arguments, tmp_path):
    write(tmp_path, {KEY: lines([line("x")])})
    command = [sys.executable, "-X", "importtime", "-m", "cli", *arguments.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "click" in imported and not imported & SLOW_TO_IMPORT
