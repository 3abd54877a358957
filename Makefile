PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2
TYPESCRIPT := npx --yes --package typescript@7.1 tsc

.PHONY: run test test-all lint bench

run: .venv/has-app
	$(BIN)/regression-lab $(ARGS)

test: .venv/has-test
	$(PYTEST) $(ARGS)

test-all: test
	$(PYTEST) -m exhaustive $(ARGS)

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@node -e 'if (parseInt(process.versions.node) < 26) throw "The JavaScript check requires Node.js 26 or later."'
	$(TYPESCRIPT) --project regview/live/jsconfig.json

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

# The project itself is installed, so that a script exported from Analyze can import regcore from any directory.
.venv/has-app: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is required: make PYTHON=python3.15")'
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: .venv/has-app
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
