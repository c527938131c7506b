# `make demo` and `make test` set up all that they need in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# An optional torch to install first, such as a CPU build: make demo TORCH='torch==2.13.0'
TORCH ?=

.PHONY: demo test lint test-ray

demo: $(VENV)/has-demo
	$(BIN)/jb-env train JB-Ice-v0
	$(BIN)/jb-env watch "$$(ls -dt runs/JB-Ice-v0-* | head -n 1)"

test: $(VENV)/has-dev
	$(BIN)/pytest -n auto --dist worksteal

# mypy and import-linter do not follow an editable install's jb_agents, so they check a copy under the real names.
lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R jb_env build/typed/ && cp -R agents build/typed/jb_agents && cp -R levels build/typed/jb_levels
	cd build/typed && $(abspath $(BIN))/lint-imports ../../pyproject.toml --no-cache --no-logo
	cd build/typed && $(abspath $(BIN))/mypy --strict --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache -p jb_env -p jb_agents -p jb_levels

# RLlib pins our oldest gymnasium, so this venv also runs the engine's contract on that version,
# on the newest Pillow, and on pygame instead of pygame-ce.
test-ray: $(VENV)-ray/has-ray
	$(VENV)-ray/bin/pytest -n auto tests/core tests/test_{sb3,golden}.py \
		tests/games/jumpyball/test_level*.py
	$(VENV)-ray/bin/pytest tests/agents/ray_cluster

SHELL := bash
install = $(PYTHON) -m venv $(@D) && $(@D)/bin/pip install --quiet $(TORCH) $(1) && touch $@

$(VENV)/has-demo: pyproject.toml
	$(call install,-e '.[train$(comma)play]')

$(VENV)/has-dev: pyproject.toml
	$(call install,-e '.[dev]')

$(VENV)-ray/has-ray: pyproject.toml
	$(call install,-e '.[ray$(comma)train]' hypothesis pygame pytest pytest-xdist)

comma := ,
