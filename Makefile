PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO_STEPS := 2500000
LIBRARY_TESTS := aec batch one_seat heavy_libraries

.PHONY: demo test test-base test-libraries soak lint docs bench

# Trains both games on short budgets, in a new folder each time, and evaluates the results.
demo: $(VENV)/dev.installed
	@mkdir -p runs && out=$$(mktemp -d runs/demo-XXXX) && set -e && \
	for game in california_jack threefour_war; do \
		$(BIN)/cardenvs train $$game --steps $(DEMO_STEPS) --out $$out/$$game; \
	done; \
	for game in california_jack threefour_war; do \
		$(BIN)/cardenvs eval $$game $$out/$$game --games 4000; \
	done

test: $(VENV)/dev.installed
	$(BIN)/python -m pytest -q -n 2 --dist worksteal

test-base:
	$(PYTHON) -m venv --clear .venv-base
	.venv-base/bin/python -m pip install -q -c constraints.txt -e . hypothesis pytest pytest-xdist
	.venv-base/bin/python -m pytest -q -n 2 --dist worksteal

soak: $(VENV)/dev.installed
	$(BIN)/python -m benchmarks.soak --decisions 1e9
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m benchmarks.soak --decisions 1e7

# RLlib pins an older Gymnasium, so the heavy libraries have an environment of their own.
test-libraries: .venv-libs/installed
	.venv-libs/bin/python -m pytest -q $(addprefix tests/test_,$(LIBRARY_TESTS:=.py))

.venv-libs/installed: pyproject.toml constraints-libraries.txt
	$(PYTHON) -m venv .venv-libs
	.venv-libs/bin/python -m pip install -q -c constraints-libraries.txt \
		-e '.[rllib,tianshou,torchrl]' hypothesis pytest
	touch $@

# mypy cannot follow setuptools' package-dir, so it reads links that are laid out as the wheel is.
lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/cardenvs
	ln -s $(addprefix ../../../,$(wildcard cardenvs/*) agents configs seeds train) build/typed/cardenvs
	$(BIN)/mypy build/typed/cardenvs benchmarks docs

# Rewrites the tables in docs/ that come from the code.
docs: $(VENV)/dev.installed
	$(BIN)/python -m docs.tables

bench: $(VENV)/bench.installed
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

.PRECIOUS: $(VENV)/%.installed
$(VENV)/%.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[$*]'
	touch $@
