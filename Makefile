# Needs Python 3.11 or later. Everything else is installed into .venv and .tools on first use.

PYTHON ?= python3
BIN := .venv/bin
UV := .tools/uv/bin/uv
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraints constraints.txt --editable .
BENCHMARKS ?= $(sort $(basename $(notdir $(shell grep -l '^if __name__' benchmarks/*.py))))

.PHONY: demo test lint bench chaos contracts pins

demo: .venv/.product ## Run onefold on a generated sample shop
	$(BIN)/onefold demo $(ARGS)

test: .venv/.tests ## A test that lacks Kafka, Chromium or another tool says so
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder -rs $(ARGS)

lint: .venv/.tests ## Every check runs, even after one has failed
	@status=0; for check in "ruff check" "ruff format --check" mypy lint-imports; do \
		echo "== $$check"; $(BIN)/$$check || status=1; \
	done; exit $$status

bench: .venv/.tests ## All benchmarks, or some: make bench BENCHMARKS=scale
	@failed=; for name in $(BENCHMARKS); do \
		echo "== $$name"; $(BIN)/python -m benchmarks.$$name || failed="$$failed $$name"; \
	done; test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }

chaos: .venv/.tests ## 50 customers onboard while services, Kafka and Redis are killed
	ONEFOLD_TEST_CHAOS=long ONEFOLD_TEST_SEED=$(SEED) $(BIN)/pytest --no-skips -s tests/chaos/test_onboarding.py

contracts: .venv/.tests ## Rewrite docs/asyncapi.json, unless the change would break a reader
	$(BIN)/python -m tests.support.compatibility

pins: $(UV) ## Rewrite constraints.txt and the calling codes; ARGS=--upgrade takes the newest
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev --group bench --output-file constraints.txt $(ARGS)
	$(MAKE) .venv/.tests
	$(BIN)/python -m tests.support.calling_codes

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/python -m pip install --quiet --disable-pip-version-check 'uv==0.14.0'

$(BIN)/python: | $(UV)
	$(UV) venv --quiet --python .tools/uv/bin/python .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python $(UV)
	$(INSTALL) --compile-bytecode
	@touch $@

.venv/.tests: pyproject.toml constraints.txt | $(BIN)/python $(UV)
	$(INSTALL) --compile-bytecode --group dev --group bench
	@touch $@ .venv/.product
