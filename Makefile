PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint install docs figures

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/rewardaudit demo

# Tests start hundreds of processes, and each would compile the source again where bytecode is switched off.
test: install
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: install
	$(BIN)/python docs/build_codes.py

figures: install
	for script in benchmarks/[!_]*.py; do echo "## $$script"; $(BIN)/python $$script || exit; done
