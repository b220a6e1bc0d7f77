PYTHON ?= python3
BIN := .venv/bin
PACKAGES := protocols server agents studies dashboard cli examples
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo test lint programs lock

demo: .venv/ready
	$(BIN)/sutler demo

test: lint programs
	$(BIN)/python -m compileall -q sutler $(PACKAGES)
	$(BIN)/pytest -n 3 --dist worksteal

# Neither mypy nor import-linter can follow the folder-to-package mapping, so they read the tree through links in a folder named sutler.
lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd .venv/typing && ../bin/mypy --config-file ../../pyproject.toml -p sutler
	cd .venv/typing && ../bin/lint-imports ../../pyproject.toml

# The programs that the tests run, as command:package.
PROGRAMS := prosody:prosody chromium:chromium ip:iproute2 docker-compose:docker-compose
MISSING = $(foreach pair,$(PROGRAMS),$(shell PATH="$$PATH:/usr/sbin" command -v $(firstword $(subst :, ,$(pair))) >/dev/null || echo $(lastword $(subst :, ,$(pair)))))

programs:
	$(if $(strip $(MISSING)),$(SUDO) apt-get update -q && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $(MISSING))

# The lock is complete, so pip is kept from reading SPADE's metadata, which wrongly rules out Python 3.14.1 and
# later, and Linux on arm64. Sutler goes in first, so that a Python that is too old is named at once.
.venv/ready: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-deps -e .
	$(BIN)/pip install -q --no-deps --ignore-requires-python -r requirements.lock
	rm -rf .venv/typing && mkdir -p .venv/typing/sutler
	ln -s $(addprefix ../../../,$(PACKAGES) sutler/__init__.py) .venv/typing/sutler
	touch $@

# One version of each package for every Python, so that mypy reads the same stubs everywhere.
# The image gets the same versions, less the tools for development.
COMPILE := uv pip compile -q pyproject.toml --universal --fork-strategy fewest --python-version 3.11 --no-header --no-annotate
lock:
	$(COMPILE) --extra dev -o requirements.lock
	$(COMPILE) --constraint requirements.lock -o server/runtime.lock
