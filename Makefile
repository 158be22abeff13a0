PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint fuzz bench vsix clean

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

vsix:
	mkdir -p dist/vscode
	cp interpreter/vscode/* LICENSE dist/vscode
	cd dist/vscode && npm install --silent --no-audit --no-fund --no-package-lock \
	&& npx vsce package --allow-missing-repository --out ../rulecast.vsix

clean:
	rm -rf .venv .venv-d20 build dist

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
