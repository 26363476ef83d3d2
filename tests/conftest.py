import os

from tests.support.environment import isolate

isolate()

pytest_plugins = [
    "tests.support.servers",
    "tests.support.backends",
    "tests.support.rig",
    "tests.support.indexed",
]


def pytest_addoption(parser):
    parser.addoption("--no-shortcuts", action="store_true", help="read every line by the plain path")


def pytest_configure(config):
    if config.getoption("--no-shortcuts"):
        os.environ["HYDRATION_SHORTCUTS"] = "off"
