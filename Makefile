# Every target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint format docs kafka text-models pruning hybrid-model

demo: .venv/.installed
	$(BIN)/gistline run examples/manifest.jsonl

install: .venv/.installed

test: .venv/.developing
	$(BIN)/pytest $(ARGS)

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: .venv/.developing
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# Writes the pages that are made from the code.
docs: .venv/.developing
	$(BIN)/python -m devtools.reference

kafka: .venv/.developing
	$(BIN)/python -m devtools.kafka $(PORT)

# Rebuilds the shipped text models from corpus/. Run it again to carry on after a stop.
text-models: .venv/.developing
	$(BIN)/python -m devtools.text_models

# Rewrites the list that prunes the transducer: make pruning DATA=MANIFEST
pruning: .venv/.developing
	$(BIN)/python -m devtools.pruning "$(DATA)" $(ARGS)

# Trains the paper's recogniser: make hybrid-model DATA=MANIFEST OUT=DIR
hybrid-model: .venv/.developing
	$(BIN)/gistline train acoustic "$(DATA)" --out "$(OUT)" $(addprefix --text ,$(wildcard corpus/tidy-*.jsonl))

# bench-speed, bench-load and so on: see docs/benchmarks.md.
bench-%: .venv/.developing
	@$(BIN)/python -m benchmarks.$* $(ARGS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Gistline needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/.installed: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
	@touch $@

.venv/.developing: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]'
	@touch $@ .venv/.installed
