# Every target makes the virtual environment and installs what it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNELS := $(shell grep -rl --include='*.py' cohelm_models.compiled models offline)

.PHONY: demo test lint bundles

demo: $(VENV)/has-cohelm $(VENV)/fresh-kernels
	$(BIN)/cohelm demo $(ARGS)

test: $(VENV)/has-test $(VENV)/fresh-kernels
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bundles: $(VENV)/has-cohelm $(VENV)/fresh-kernels
	$(BIN)/python -m cohelm_offline.builtin

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-cohelm: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

# Numba's cache does not notice when a kernel's callee changes in another file.
$(VENV)/fresh-kernels: $(KERNELS) | $(BIN)/python
	find models offline -name '*.nb[ic]' -delete
	touch $@
