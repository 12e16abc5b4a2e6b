PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test examples lint install

demo: install
	$(BIN)/ciir demo

test: install
	$(BIN)/pytest

examples: install
	$(BIN)/pytest tests/examples

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml uv.lock
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/pip install --quiet 'uv>=0.13,<0.15')
	$(BIN)/uv sync --quiet --locked --all-extras --inexact --compile-bytecode --python $(BIN)/python
	touch $@
