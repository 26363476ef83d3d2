"""Makes the buckets that it is given, and puts the sample archives in the first. Safe to run again."""

import contextlib
import sys
import tempfile
from pathlib import Path

import boto3
from botocore.config import Config

from cli.sample.archive import ARCHIVES, write_sample


def load(bucket: str, *empty_buckets: str) -> None:
    # The retries wait for a MinIO that is still starting.
    s3 = boto3.client("s3", config=Config(retries={"mode": "standard", "max_attempts": 10}))
    for name in (bucket, *empty_buckets):
        with contextlib.suppress(s3.exceptions.BucketAlreadyOwnedByYou):
            s3.create_bucket(Bucket=name)
    with tempfile.TemporaryDirectory() as folder:
        write_sample(Path(folder))
        for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
            s3.put_object(Bucket=bucket, Key=str(path.relative_to(folder)), Body=path.read_bytes())
    print(f"The sample archives are in s3://{bucket}: {', '.join(ARCHIVES)}")


if __name__ == "__main__":
    load(*sys.argv[1:])
