import re

import psutil

from tests.support.local import hydration
from tests.support.servers import scratch


def test_the_demo_runs_a_job_ignores_our_settings_and_leaves_nothing():
    with scratch() as folder:
        settings = {
            "HYDRATION_CONFIG": "missing.toml",
            "HYDRATION_STORAGE_URL": "s3://x",
            "AWS_PROFILE": "none",
        }
        done = hydration("demo", TMPDIR=str(folder), CELERY_BROKER_URL="memory://", **settings)
        assert done.returncode == 0, done.stderr
        assert "DONE 100%, 24/24 hours" in done.stderr
        assert done.stdout.count("error  payment-service  cannot charge") == 8 + 3
        assert re.search(r"Delivered 5 of .* Skipped 73 objects that the index ruled out", done.stdout)
        assert len(re.findall(r'T15:0\d:\S+Z  error  \{"level":"error"', done.stdout)) == 2
        assert done.stdout.count("T15:05:26.389Z  error  ERROR unhandled exception") == 1
        assert len(re.findall(r'T(15:\d\d:\d\d).000Z  .*2024:\1 .*" 502 ', done.stdout)) == 3
        assert list(folder.iterdir()) == []
        for process in psutil.process_iter(["cmdline", "environ", "cwd"]):
            assert str(folder) not in str(process.info)
