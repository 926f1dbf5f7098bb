PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint install docs site picture figures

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
	$(BIN)/python docs/build_lists.py

site: install
	$(BIN)/python docs/build_site.py

picture: install
	$(BIN)/python docs/build_picture.py

# The figures in the docs, but for those that train or run a model. It is slow, and needs 4 GB of temporary disk.
figures: install
	for script in .ci/setup.d/*.sh; do bash $$script || exit; done
	$(BIN)/python -m compileall -q src
	for script in probe rewards judge bench "pairs --large" pairs_accuracy pressure "pressure accuracy" \
		rollouts contract episodes "episodes --published" financing \
		stack tracing planted_biases tasks training_log; do \
		set -- $$script; echo "## $$script"; $(BIN)/python benchmarks/$$1.py $$2 || exit; done
