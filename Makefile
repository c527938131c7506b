# `make demo` and `make test` set up all that they need in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# An optional torch to install first, such as a CPU build: make test TORCH='torch==2.13.0'
TORCH ?=
# An optional program that takes a folder and pip's arguments, and makes a virtual environment there.
INSTALLER ?=
WORKERS ?= auto
# Only the modules that are imported get compiled, and those only once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint test-ray test-lowest test-windows

demo: $(VENV)/has-demo
	$(BIN)/jb-env train JB-Ice-v0
	$(BIN)/jb-env watch "$$(ls -dt runs/JB-Ice-v0-* | head -n 1)"

test: $(VENV)/has-dev
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m 'not slow'

test-slow: $(VENV)/has-dev
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m slow

# mypy and import-linter do not follow an editable install's jb_agents, so they check a copy under the real names.
lint: $(VENV)/has-dev $(VENV)/has-typescript
	$(VENV)/node_modules/.bin/tsc --project .
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R jb_env build/typed/ && cp -R agents build/typed/jb_agents && cp -R levels build/typed/jb_levels
	cd build/typed && $(abspath $(BIN))/lint-imports ../../pyproject.toml --no-cache --no-logo
	cd build/typed && $(abspath $(BIN))/mypy --strict --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache -p jb_env -p jb_agents -p jb_levels

# The manual as a site, in build/site. A broken link, or a page that the README omits, is an error.
.PHONY: docs
docs: $(VENV)/has-docs
	rm -rf build/site
	$(BIN)/sphinx-build --quiet --fail-on-warning --conf-dir docs/site . build/site

# The contracts, the stored formats and a policy's file, on the lowest versions that we allow.
test-lowest: $(VENV)-lowest/has-lowest
	$(VENV)-lowest/bin/pytest -n $(WORKERS) tests/core tests/util tests/test_{sb3,golden,formats}.py \
		tests/agents/test_policy_files.py tests/games/jumpyball/test_level*.py tests/cli/test_cli.py

# This venv also has the newest Pillow, and pygame instead of pygame-ce.
test-ray: $(VENV)-ray/has-ray
	$(VENV)-ray/bin/pytest tests/core/test_window.py tests/games/jumpyball/test_level*.py
	$(VENV)-ray/bin/pytest tests/agents/ray_cluster

# Windows' Python under Wine, set up once in .venv-windows. TESTS='tests/util -x' chooses others.
test-windows:
	PYTHON='$(PYTHON)' WORKERS=$(WORKERS) tests/windows/run $(TESTS)

SHELL := bash
with_pip = $(PYTHON) -m venv $(@D) && $(@D)/bin/pip install --quiet --no-compile
install = $(if $(INSTALLER),$(INSTALLER) $(@D),$(with_pip)) $(1) && touch $@

$(VENV)/has-demo: pyproject.toml
	$(call install,-e '.[play]')

$(VENV)/has-dev: pyproject.toml
	$(call install,$(TORCH) -e '.[dev]')

# It checks the JSDoc types of the JavaScript in jb_env, as tsconfig.json says.
$(VENV)/has-typescript: Makefile $(VENV)/has-dev
	npm install --silent --no-save --prefix $(VENV) typescript@5.9.3 && touch $@

$(VENV)/has-docs: pyproject.toml
	$(call install,-e '.[docs]')

$(VENV)-ray/has-ray: pyproject.toml
	$(call install,$(TORCH) -e '.[rllib$(comma)train]' hypothesis pygame pytest pytest-xdist)

$(VENV)-lowest/has-lowest: pyproject.toml
	$(call install,$(TORCH) -e . $$($(PYTHON) tests/lowest.py) hypothesis pytest pytest-xdist)

comma := ,
