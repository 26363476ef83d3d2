import os
import random

import pytest

from api.links import target_of


@pytest.mark.parametrize("seed", range(5))
def test_a_path_leads_where_the_system_says(tmp_path, seed):
    rng, folders = random.Random(seed), ["a", "a/b", "c"]
    for folder in folders:
        (tmp_path / folder).mkdir()
    for folder in folders:
        (tmp_path / folder / "l").symlink_to(rng.choice(["..", ".", "../c/", "gone", tmp_path / "a/b"]))
    for _ in range(200):
        path = "/".join([str(tmp_path), *rng.choices(["a", "b", "c", "l", "l", "..", ".", ""], k=5)])
        assert target_of(path).path == os.path.realpath(path)


def test_a_loop_ends(tmp_path):
    (tmp_path / "l").symlink_to("l")
    assert target_of(f"{tmp_path}/l/x").path == f"{tmp_path.resolve()}/l/x"
