PYTHON ?= python3
PYTHON312 ?= python3.12
BIN := .venv/bin

.PHONY: book test test-slow lint gpu-check bench gpu-bench rehearsal unit-tests slow-tests smoke chapters site

book: .venv/installed
	$(BIN)/shapehappens run
	$(BIN)/shapehappens build

# Two jobs of one thread each finish sooner than one job of two. They start from an empty cache, so
# that nothing recorded earlier can stand in for the model.
IN_PAIRS = scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
	SHAPEHAPPENS_CACHE="$$scratch" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(MAKE) --jobs 2

test: .venv/installed
	$(IN_PAIRS) unit-tests chapters site lint

test-slow: .venv/installed
	$(IN_PAIRS) rehearsal smoke slow-tests

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

gpu-check: .venv/installed
	$(BIN)/pytest -v -rs tests/gpu

unit-tests:
	$(BIN)/pytest -q

smoke:
	tables=$$(mktemp -d) && trap 'rm -rf "$$tables"' EXIT && \
	SHAPEHAPPENS_RESULTS="$$tables" $(BIN)/shapehappens run --profile smoke

chapters:
	$(BIN)/pytest -q --nbval --nbval-current-env notebooks

site:
	$(BIN)/shapehappens build
	$(BIN)/pytest -q -m site

rehearsal: .venv/installed
	$(BIN)/pytest -q -m slow tests/experiments

slow-tests:
	$(BIN)/pytest -q -m slow --ignore tests/experiments

bench: .venv/installed .venv-smds/installed
	$(BIN)/pip install --quiet rsatoolbox==0.3.2 nnsight==0.8.1
	$(BIN)/python benchmarks/run.py

gpu-bench: .venv/installed
	$(BIN)/pip install --quiet nnsight==0.8.1
	$(BIN)/python benchmarks/run.py gpu

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[book,test,pinned]'
	touch $@

# The estimator of smds needs none of its dashboards, and gets the same numerical libraries as ours.
.venv-smds/installed: .venv/installed
	$(PYTHON312) -m venv .venv-smds
	.venv-smds/bin/pip install --quiet $$($(BIN)/pip list --format freeze | grep -E '^(numpy|scipy|scikit-learn)==')
	.venv-smds/bin/pip install --quiet --no-deps smds==1.6.6
	touch $@
