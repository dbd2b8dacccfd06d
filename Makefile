PYTHON ?= python3.11
TORCH ?= $(shell nvidia-smi >/dev/null 2>&1 && echo cuda || echo cpu)
BIN := .venv/bin

.PHONY: run test-quick test test-full lint

run: .venv/.installed
	$(BIN)/raysrl label examples/sample --output out/sample --relabel
	$(BIN)/python examples/read_silver.py out/sample

test-quick: .venv/.installed
	$(BIN)/pytest -m "not slow and not integration"

test: lint
	$(BIN)/pytest -m "not slow"

test-full: lint
	$(BIN)/pytest

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/.installed: pyproject.toml $(wildcard raysrl/engines/kernels/*.[ch])
	$(PYTHON) -m venv .venv
	scripts/install-torch $(BIN)/python $(TORCH)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
