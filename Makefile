PYTHON ?= python3
BIN := .venv/bin
ENGINE ?= docker
IMAGE ?= seamwatch:$(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' src/seamwatch/__init__.py)

.PHONY: demo test lint docs pins image

demo: .venv/installed
	$(BIN)/seamwatch demo

# More workers than two cores, since the tests of services mostly wait. Reordering would leave the longest test for last.
test: .venv/installed
	$(BIN)/pytest -q -n 4 --dist loadfile --no-loadscope-reorder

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

# Builds the image, and tries it as the chart runs it: with a read-only root and no privileges.
image:
	$(ENGINE) build $(BUILD_FLAGS) -f deploy/Dockerfile -t $(IMAGE) .
	$(ENGINE) run --rm $(RUN_FLAGS) --network none --read-only --cap-drop ALL --tmpfs /tmp -v /var/lib/seamwatch \
		-v "$(CURDIR)/config:/config:ro" --entrypoint sh -i $(IMAGE) < deploy/try-image.sh

pins: .venv/installed
	$(BIN)/pip install -q uv
	$(BIN)/uv pip compile -q pyproject.toml --extra dev --no-header --no-annotate -o constraints.txt

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
