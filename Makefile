PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint bench

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	touch $@

demo: $(INSTALLED)
	$(BIN)/wuglab lm --config demo $(if $(TEXT),--train_file "$(TEXT)") --output_dir outputs/demo --overwrite_output_dir

test: $(INSTALLED)
	$(BIN)/pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/pip install --quiet -r requirements.txt -r benchmarks/requirements.txt
	$(BIN)/python benchmarks/run_benchmarks.py "$(or $(DATA),$(error Give the data folder: make bench DATA=folder))"
