PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
OLDEST := $(VENV)/oldest

.PHONY: demo test test-oldest lint benchmark

demo: $(VENV)/base.done
	$(BIN)/nearkin demo

test: $(VENV)/test.done
	$(BIN)/pytest -n auto --dist loadfile

# On the oldest version of each dependency that pyproject.toml allows.
test-oldest: $(VENV)/base.done
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip install --quiet --python $(OLDEST) --resolution lowest-direct --editable ".[all]"
	$(BIN)/uv pip install --quiet --python $(OLDEST) --group test
	$(OLDEST)/bin/pytest -n auto --dist loadfile

lint: $(VENV)/test.done $(VENV)/lint.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/benchmark.done
	$(BIN)/python -m benchmarks $(CASES)

$(VENV)/base.done: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/%.done: $(VENV)/base.done
	$(BIN)/pip install --quiet --editable ".[all]" --group $*
	touch $@
