PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
JUDGE := $(BIN)/python benchmarks/gate.py benchmarks/corpus/cases

.PHONY: test demo lint corpus

test: $(INSTALLED)
	$(BIN)/python -m pytest -n 2

demo: $(INSTALLED)
	$(BIN)/python derivations/demo.py

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict bayes_sym

corpus: $(INSTALLED)
	$(JUDGE)
	$(JUDGE) --plain
	$(BIN)/python benchmarks/corpus/run.py benchmarks/fresh

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
