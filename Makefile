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

# The reference pages that are generated from the code. A test fails when they are stale.
docs: .venv/installed
	$(BIN)/python -m seamwatch.metrics.reference > docs/metrics.md
	$(BIN)/python -m seamwatch.config.reference > docs/settings.md
	$(BIN)/python -m deploy.generate
	$(BIN)/python -m seamwatch.dialects.reference > docs/switches.md
	$(BIN)/python -m seamwatch.config.schema > config/seamwatch.schema.json

pins: .venv/installed
	$(BIN)/pip install -q uv
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --no-header --no-annotate -o constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
