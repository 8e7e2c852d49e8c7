PYTHON ?= python3
VENV ?= .venv
BIOME ?= biome
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip
INSTALLED := $(VENV)/.installed
LOCK := $(BIN)/uv pip compile --quiet --universal --generate-hashes --python-version 3.11 --no-header pyproject.toml
IMAGE = cairn-ledger:$(shell $(BIN)/python -c 'import cairn; print(cairn.__version__)')

.PHONY: install dev test lint format lock pictures snapshot seal release

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements/dev.txt
	@echo "Installing into $(VENV). The first time, this takes a minute or two."
	$(PYTHON) -m venv $(VENV)
	$(PIP) install --quiet --require-hashes -r requirements/dev.txt
	$(PIP) install --quiet --no-deps --no-build-isolation --editable .
	touch $@

dev: install
	$(BIN)/cairn dev $(ARGS)

# Many tests wait on a process or a container, so there are more workers than CI has cores.
# Files start in the order of these paths, not by their number of tests, which would leave the slow ones for last.
test: install
	$(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder -o 'testpaths=tests/test_*.py tests/[a-z]*/' $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci --error-on-warnings

format: install
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .
	$(BIOME) check --write

pictures: install
	$(BIN)/python -m docs.pictures.make

lock: install
	$(LOCK) --output-file requirements/runtime.txt
	$(LOCK) --group dev --constraints requirements/runtime.txt --output-file requirements/dev.txt

# docs/releasing.md explains these three.
snapshot: install
	$(BIN)/python -m tests.promises.recording

seal: install
	$(BIN)/python -m tests.promises.recording --seal

release: install
	$(BIN)/python -m hatchling build --clean --directory dist
	docker build --file docker/Dockerfile --target cairn --tag $(IMAGE) .
	$(BIN)/python -m tests.promises.distributions $(IMAGE)
