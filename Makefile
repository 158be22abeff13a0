PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check
PAGE := interpreter/page
NPM_READY := $(PAGE)/node_modules/.package-lock.json

.PHONY: demo test lint fuzz bench page libraries vsix clean

demo: .venv/.base
	$(BIN)/rulecast resolve fallout attack attacker.ST=6 attacker.AG=7 aim=head --seed 31

test: .venv/.dev
	$(BIN)/pytest --numprocesses auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

fuzz: .venv/.dev
	$(BIN)/pytest --numprocesses auto --hypothesis-profile fuzz tests/test_fuzz.py tests/editor tests/test_*_properties.py tests/*/test_*_properties.py

# An installed package has its bytecode, as those that it is measured against do.
bench: .venv/.bench .venv-d20/.ready
	$(BIN)/python -m compileall -q interpreter
	$(BIN)/python tests/benchmarks/run.py $(ONLY)

page: dist/rulecast.html

# The workbench's chart library and editor are committed as one bundle, so that installing Rulecast needs no npm.
libraries: $(NPM_READY)
	node $(PAGE)/bundle.js

dist/rulecast.html: $(NPM_READY) build/page/packages/.ready \
		$(shell find interpreter rulesets schemas -name node_modules -prune -o -name __pycache__ -prune -o -type f -print)
	node $(PAGE)/build.js

$(NPM_READY): $(PAGE)/package-lock.json
	cd $(PAGE) && npm ci --silent --ignore-scripts

# Pyodide's own wheels where there are any. From the others, only the Python is taken.
build/page/packages/.ready: $(PAGE)/requirements.txt
	rm -rf $(@D)
	$(PYTHON) $(INSTALL) --no-deps --no-compile --only-binary :all: --ignore-requires-python --python-version 3.14 \
		--platform pyemscripten_2026_0_wasm32 --platform manylinux2014_x86_64 --target $(@D) --requirement $<
	touch $@

vsix:
	mkdir -p dist/vscode
	cp interpreter/vscode/* LICENSE dist/vscode
	cd dist/vscode && npm install --silent --no-audit --no-fund --no-package-lock \
	&& npx vsce package --allow-missing-repository --out ../rulecast.vsix

clean:
	rm -rf .venv .venv-d20 build dist $(PAGE)/node_modules

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "Rulecast needs Python 3.11 or later, \
	and $(PYTHON) is %d.%d. Name a newer one: make $(MAKECMDGOALS) PYTHON=python3.12" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable .
	$(BIN)/python -m compileall -q interpreter
	touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml .venv/.base
	$(BIN)/python $(INSTALL) --editable ".[$*]"
	touch $@

# d20's parser overwrites the `lark` package, so it lives apart.
.venv-d20/.ready:
	$(PYTHON) -m venv .venv-d20
	.venv-d20/bin/python $(INSTALL) d20==1.1.2
	touch $@
