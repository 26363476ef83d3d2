PYTHON ?= python3
BIN := .venv/bin
FAULT_TESTS := tests/faults tests/upgrade tests/cli/stack/test_up.py tests/core/replay/test_file_tracing.py \
	tests/core/replay/test_second_listing.py tests/core/replay/test_rotation_races.py \
	tests/core/replay/test_repacking.py tests/core/replay/test_unread_files.py tests/core/scan/test_steady_listing.py \
	tests/core/replay/test_further_passes.py tests/core/formats/test_limits.py tests/api/test_openapi.py \
	tests/core/scan/test_rotated_logs.py tests/core/scan/test_long_hours.py tests/core/replay/test_zipped_logs.py \
	tests/core/replay/test_synced_rotation.py tests/core/replay/test_grown_objects.py

.PHONY: help demo up test test-faults test-backends test-browser test-deploy lint chaos bench lock

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## /{printf "  %-14s %s\n", $$1, $$2}' Makefile

demo: .venv/installed ## Run a real job on a throwaway stack
	$(BIN)/hydration demo

up: .venv/installed ## Keep the whole service running on this machine
	$(BIN)/hydration up

test: .venv/installed-dev ## Run the tests, on real Postgres, Redis and worker processes
	$(BIN)/pytest -q -n 3 --dist loadfile $(addprefix --ignore=,$(FAULT_TESTS)) $(ARGS)

test-faults: .venv/installed-dev ## Test what survives killed processes, outages, rotation, extreme input, very many objects and upgrades
	$(BIN)/pytest -q -n 3 --dist loadfile $(FAULT_TESTS) $(ARGS)

test-backends: .venv/installed-dev ## Test against MinIO, OpenSearch, Azurite and moto's roles
	$(BIN)/pytest -q -m backends

test-browser: .venv/installed-dev ## Test the web console in Chromium
	$(BIN)/pytest -q -m browser

test-deploy: .venv/installed-dev ## Test the chart, the Compose file, the alert rules and the wheel
	$(BIN)/pytest -q -m deploy

lint: .venv/installed-dev ## Check style, types and imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: .venv/installed-dev ## Throw 200 random faults at running jobs, then audit every line
	$(BIN)/python -m tests.faults.chaos $(ARGS)

bench: .venv/installed-dev ## Measure speed against DuckDB, and the whole service
	$(BIN)/python -m benchmarks $(ARGS)

lock: ## Pin the dependencies again (needs uv)
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements.txt
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate pyproject.toml --extra dev -c requirements.txt -o requirements-dev.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hydration needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q --disable-pip-version-check -r requirements.txt -e .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install -q --disable-pip-version-check -r requirements-dev.txt
	touch $@
