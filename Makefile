PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo check test lint protos browser

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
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

test: lint browser
	$(BIN)/pytest

# The report's tests drive a real browser: one on PATH, else Debian's as root, else Playwright's own.
browser: setup
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium
