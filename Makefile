# Every target sets up what it needs in .venv, given Python 3.11 or newer.
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
WORKERS ?= 2
BIN := .venv/bin
NPM := $(BIN)/python hatch_build.py
WEB := services/api/airside_api/static/index.html
WEB_SOURCES := $(shell find apps/web -name node_modules -prune -o -type f -not -name '*.tsbuildinfo' -print)

.PHONY: up down test test-clis test-landlock check browser clis wheel lock

up: .venv/.installed $(WEB)
	@echo 'To call `airside` from another terminal:  alias airside="$(CURDIR)/$(BIN)/airside"'
	@$(BIN)/airside up $(ARGS)

down: .venv/.installed
	@$(BIN)/airside down

# The downloads run while the checks do.
test: .venv/.installed
	$(MAKE) --no-print-directory --jobs 4 check browser clis $(WEB)
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup --durations 15 $(ARGS)

test-clis: .venv/.installed
	AIRSIDE_TEST_CLIS=all $(BIN)/pytest tests/clis $(ARGS)

# The real CLIs and package managers again, where user namespaces are refused.
test-landlock: .venv/.installed
	$(BIN)/python -m tests.support.refused_namespaces $(BIN)/pytest tests/clis/test_contract.py tests/environments/test_projects.py $(ARGS)

check: .venv/.installed apps/web/node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run check

# Debian's Chromium where we may install it, and otherwise Playwright's.
browser: .venv/.installed
	@command -v chromium >/dev/null \
	|| { [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release && apt-get -qq update \
		&& DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends chromium >/dev/null; } \
	|| $(BIN)/playwright install chromium

clis: .venv/.installed
	$(BIN)/python -m tests.support.real_clis
	$(BIN)/python -m tests.support.toolchains

wheel: $(BIN)/uv
	$(BIN)/uv build --python $(BIN)/python

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-annotate \
		--custom-compile-command 'make lock' pyproject.toml --group dev --output-file requirements.lock $(ARGS)

$(BIN)/uv:
	@[ -n "$(PYTHON)" ] || { echo 'Airside needs Python 3.11 or newer: install it, or name it with PYTHON=.' >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --require-hashes -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable . --group dev
	@touch $@

apps/web/node_modules/.package-lock.json: apps/web/package-lock.json | .venv/.installed
	$(NPM) ci --no-audit --no-fund

$(WEB): $(WEB_SOURCES) apps/web/node_modules/.package-lock.json
	$(NPM) run build
