# Needs Python 3.11 or later. TORCH=cpu installs PyTorch's much smaller CPU build.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python $(if $(TORCH),--torch-backend $(TORCH))

.PHONY: demo test lint setup

demo: setup
	$(BIN)/hetergraph demo

test: setup
	$(BIN)/pytest -q

lint: setup
	$(INSTALL) --quiet -e '.[lint]'
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(INSTALL) -e '.[test]'
	touch $@
