# Needs Python 3.11 or later. TORCH=cpu installs PyTorch's much smaller CPU build.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --compile-bytecode --python $(BIN)/python $(if $(TORCH),--torch-backend $(TORCH))

.PHONY: demo test lint bench neo4j setup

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

# Against llama.cpp, which this builds with your C++ compiler. LOG is a real chat, and GGUF the backbone in Q8_0.
bench: setup
	$(INSTALL) --quiet -e '.[bench]'
	$(BIN)/python -m tests.benchmarks.peers "$(LOG)" "$(GGUF)"

# The Neo4j that `make test` then runs against. Needs Maven, and Java 17 or 21.
neo4j: build/neo4j/fetched

build/neo4j/fetched: tests/neo4j_server/pom.xml
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory="$(CURDIR)/$(@D)"
	touch $@

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(INSTALL) -e '.[test]'
	touch $@
