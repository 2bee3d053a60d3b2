PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs pins

demo: .venv/installed
	$(BIN)/seamwatch demo

test: .venv/installed
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The locale table, reference pages, alerts and dashboards that are generated. A test fails when they are stale.
docs: .venv/installed
	$(BIN)/python -m cldr.generate
	$(BIN)/python -m docs.generate
	$(BIN)/python -m deploy.generate

pins: .venv/installed
	$(BIN)/pip install -q uv
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --no-header --no-annotate -o constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
