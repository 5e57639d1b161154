# Each target does its own set-up in .venv. The README has the same steps without make.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
RESULTS ?= results

OLD = import sys; sys.exit(sys.version_info < (3, 11))

.PHONY: run test bench originals

run: $(VENV)/installed
	$(BIN)/python test_react_Tokyo.py

test: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest

# make bench DATA=folder; docs/benchmarks.md says what the folder holds.
bench: $(VENV)/installed
	$(if $(DATA),,$(error The benchmarks need the data sets: make bench DATA=folder))
	$(BIN)/python benchmarks/overhead.py
	$(BIN)/python benchmarks/search.py $(DATA)
	$(BIN)/python benchmarks/answers.py $(DATA)
	$(BIN)/python benchmarks/chores.py
	$(BIN)/python benchmarks/sql.py $(DATA)
	$(BIN)/python benchmarks/typed.py
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/peers.py $(DATA) $(RESULTS)
	$(BIN)/python benchmarks/figures.py

# venv keeps an old bin/python as it is, so an environment that is too old is made anew.
define environment
	@$(PYTHON) -c '$(OLD)' || { echo "reactloop needs Python 3.11 or later, and $(PYTHON) is not." \
	  "Install one, and name it: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	@test -x $(BIN)/pip && $(BIN)/python -c '$(OLD)' || \
	  $(PYTHON) -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV)
endef

$(VENV)/installed: pyproject.toml
	$(environment)
	$(BIN)/python -m pip install --quiet -e .  # once; it may take a minute or two
	touch $@

$(VENV)/installed-dev: pyproject.toml
	$(environment)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -e ".[dev]"
	touch $@ $(VENV)/installed

# After a change to the three files that is meant for everyone: what `reactloop new` hands out.
originals:
	for name in prompt.md tools.py agent.py; do cp $$name reactloop/course/originals/$$name.txt; done
