PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test check lock

# Simulate, train all four generators and evaluate them, at a small scale.
run: $(INSTALLED)
	$(BIN)/python evaluate.py experiment=quick

# One process for each core, each on one thread.
test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses=auto --maxprocesses=8 --dist=loadfile --max-worker-restart=0

check: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Record the versions in .venv, once the tests pass with them. A CPU or CUDA build of torch fits the same pin.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+.*//' > requirements.lock

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@
