PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
BIN := .venv/bin

.PHONY: demo test lint bench faults real-model check-install lock

demo: .venv/.base
	@$(BIN)/valetkey demo

test: .venv/.dev
	$(BIN)/python -m tests.prepare
	$(BIN)/pytest --numprocesses auto --dist loadfile $(PYTEST)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python web/tasks.py lint
	$(BIN)/python contracts/evm/build.py fmt

bench: .venv/.dev
	UV=$(UV) $(BIN)/python -m benchmarks $(BENCH)

faults: .venv/.dev
	$(BIN)/python -m tests.faults.storm $(FAULTS)

real-model: .venv/.dev
	$(BIN)/pytest -s tests/agent/real_model/check.py

check-install: .venv/.dev
	INSTALL_PYTHONS="$(or $(PYTHONS),python3.11 python3.13)" $(BIN)/pytest tests/install

lock: | $(UV)
	$(UV) pip compile pyproject.toml --quiet --universal --generate-hashes --no-header --no-annotate \
		--python-version 3.11 --all-extras --group dev -o requirements/dev.txt
	$(UV) pip compile pyproject.toml --quiet --universal --generate-hashes --no-header --no-annotate \
		--python-version 3.11 --constraints requirements/dev.txt -o requirements/base.txt

.venv/.%: requirements/%.txt pyproject.toml | $(UV)
	@test -x $(BIN)/python || $(UV) venv --quiet --python '>=3.11,<3.14' .venv
	@$(UV) pip install --quiet --python .venv --compile-bytecode --require-hashes -r $<
	@$(UV) pip install --quiet --python .venv --no-deps --editable .
	@$(BIN)/python -m compileall -q src
	@touch $@

# Some systems' Python has pip and no venv, and some the other way round.
.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv || ($(PYTHON) -m venv .tools && .tools/bin/pip install --quiet uv)
