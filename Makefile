# Needs only Python 3.11 to 3.14. Everything else goes into .venv and a cache folder.
PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --no-deps
PIN := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
# Packages are compiled as they are first used. With this set, every process would do it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: bench demo test check pins histories drill

demo: .venv/requirements.txt
	@exec $(BIN)/python manage.py demo --port $(PORT) $(ARGS)

# Four processes even on two cores, because many tests spend their time waiting for a server.
test: .venv/requirements-dev.txt
	$(BIN)/python -m pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

check: .venv/requirements-dev.txt
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --skip-checks --settings tests.settings_without_database

# Run these with nothing else on the machine. docs/performance.md describes each.
BENCH ?= cases
bench: .venv/requirements-dev.txt
	$(BIN)/python -m tests.benchmarks.$(BENCH) $(ARGS)

# After changing the dependencies in pyproject.toml. Needs uv.
pins:
	$(PIN) --output-file deploy/requirements.txt
	$(PIN) --extra dev --constraint deploy/requirements.txt --output-file deploy/requirements-dev.txt

# The copy in .venv records which pins are installed.
.venv/%.txt: deploy/%.txt | $(BIN)/pip
	@echo "Installing the packages in $< (about a minute, once)"
	@$(INSTALL) --requirement $< || { echo "Could not install them. Check the network and run make again." >&2; exit 1; }
	@cp $< $@

# The pinned onnxruntime has no build for Python 3.15.
# Debian's python3 comes without ensurepip; a pip from the system can stand in for it.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || { echo "Python 3.11 to 3.14 is needed. Name one with: make PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -m venv --clear --without-pip .venv
	@$(BIN)/python -m ensurepip --default-pip >/dev/null 2>&1 \
		|| $(PYTHON) -m pip --python $(BIN)/python install --quiet pip 2>/dev/null \
		|| { echo "This Python has no pip. On Debian or Ubuntu: apt install python3-venv" >&2; exit 1; }

# The failure study, or with DRILL=feed or DRILL=lakebase one of those.
drill: .venv/requirements-dev.txt
	$(BIN)/python -m tests.drills$(DRILL:%=.%) $(ARGS)

histories: .venv/requirements-dev.txt
	$(BIN)/python -m pytest tests/recovery/record_histories.py
