PYTHON ?= python3
VENV ?= .venv
CONFIG ?= configs/holdup-league.yaml
BIN := $(VENV)/bin
TOO_OLD = sevenup needs Python 3.10 or later, and $(PYTHON) is older or missing. Name a newer one, as in: make $(MAKECMDGOALS) PYTHON=python3.12

.PHONY: run test test-quick test-other-user test-windows lint docs bench fuzz train strength clean
.PRECIOUS: $(VENV)/.has-%

# The sample's only program is our own starter, so it can play where there is no sandbox. A CONFIG of yours cannot.
ifeq ($(origin CONFIG),file)
run: ARGS += --sandbox off
endif
run: $(VENV)/.installed
	$(BIN)/sevenup tournament $(CONFIG) $(ARGS)

test: $(VENV)/.has-test
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile $(ARGS)

test-quick: $(VENV)/.has-test
	$(BIN)/python -m pytest --numprocesses auto --dist loadfile -m "not slow" $(ARGS)

# In a user namespace, root becomes an ordinary user with no capabilities, and an ordinary user becomes root.
OTHER_ID = $(if $(filter 0,$(shell id -u)),1000,0)
test-other-user: $(VENV)/.has-test
	unshare --map-user=$(OTHER_ID) --map-group=$(OTHER_ID) $(BIN)/python -m pytest --numprocesses auto -m containment $(ARGS)

test-windows: $(VENV)/.has-test
	.ci/windows $(BIN)/python $(ARGS)

lint: $(VENV)/.has-test $(VENV)/.has-lint $(VENV)/.has-train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.installed
	$(BIN)/python tests/manual/test_commands_page.py

bench: $(VENV)/.installed
	$(BIN)/python tests/benchmark.py $(ARGS)

fuzz: $(VENV)/.has-test
	$(BIN)/python -m pytest -m hypothesis --hypothesis-profile long

train: $(VENV)/.has-train
	$(BIN)/python -m sevenup_cli.training $(ARGS)

strength: $(VENV)/.has-train
	$(BIN)/python -m sevenup_cli.training.strength $(ARGS)

clean:
	rm -rf $(VENV) .tools build dist *.egg-info

# A folder that a failed set-up left may belong to another Python, so it is cleared.
$(VENV)/.installed: setup.cfg pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10))' || { echo "$(TOO_OLD)" >&2; exit 1; }
	$(PYTHON) -m venv $(if $(wildcard $@),,--clear) $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.has-%: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
