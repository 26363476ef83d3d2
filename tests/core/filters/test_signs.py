import re
from importlib.resources import files

import pytest

from hydration_core.filters.signs import OPERATION_OF, SIGN_OF, any_sign, spell


@pytest.mark.parametrize("operation", SIGN_OF)
def test_the_sign_found_in_a_spelt_filter_is_its_own(operation):
    assert (
        OPERATION_OF[
            any_sign(OPERATION_OF).search(spell({"field": "url", "operation": operation, "value": "a=b"}))[0]
        ]
        == operation
    )


def test_an_operation_with_no_sign_is_spelt_by_its_name():
    assert spell({"field": "status", "operation": "above", "value": "499"}) == "status above 499"


def test_the_console_shows_the_same_signs():
    script = (files("api.console") / "static/lib/spelling.js").read_text()
    assert dict(re.findall(r'^  (\w+): "([^"]+)",$', script, re.MULTILINE)) == SIGN_OF
