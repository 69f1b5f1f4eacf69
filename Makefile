PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: setup demo check test test-served test-embedded lint protos browser

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[all,dev]'
	touch $@

demo: setup
	$(BIN)/pitsight demo

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python protos/generate.py --check

protos: setup
	$(BIN)/python protos/generate.py

check: lint
	$(BIN)/pytest -m 'not system'

# Two lanes, as most tests keep only one core busy. The server's tests have deadlines, so they come first.
test: browser
	$(MAKE) --jobs=2 --keep-going --output-sync=target test-served test-embedded

test-served:
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest -m served

test-embedded:
	nice -n 5 $(MAKE) lint
	OMP_NUM_THREADS=1 nice -n 5 $(BIN)/pytest -m 'not served'

# The report's tests drive a real browser: one on PATH, else Debian's as root, else Playwright's own.
browser: setup
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium
