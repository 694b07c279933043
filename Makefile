PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint benchmark

demo: $(VENV)/base.done
	$(BIN)/nearkin demo

test: $(VENV)/test.done
	$(BIN)/pytest -n auto --dist loadfile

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
