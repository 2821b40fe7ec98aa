PYTHON ?= python3
BIN := .venv/bin
FILE ?= out/sample.mp4
export FILE
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(CURDIR)/$(BIN):$(PATH):$(CURDIR)/.tools/bin

.PHONY: install demo test lint chaos bench constraints programs test-programs

# With an NVIDIA card, Whisper needs CUDA 12's cuBLAS. torch brings only CUDA 13's.
CUBLAS := $(if $(wildcard /dev/nvidiactl /usr/lib/wsl/lib/libcuda.so.1),.venv/cuda12/.installed)

install: programs .venv/.installed $(CUBLAS)

demo: install $(if $(filter file,$(origin FILE)),out/sample.mp4)
	$(BIN)/matchreel detect --out out $(ARGS) -- "$$FILE"

test: install test-programs
	$(BIN)/pytest $(ARGS)

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: install test-programs
	$(BIN)/python -m benchmarks.service.chaos $(ARGS)

bench: install
	$(BIN)/python -m benchmarks.speed.whole_job $(ARGS)

programs:
	@scripts/install-programs ffmpeg postgres redis

test-programs:
	@scripts/install-programs chromium firefox-esr pgbouncer conda-tools

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -c constraints.txt uv torch
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt -e '.[dev]'
	touch $@

.venv/cuda12/.installed: | .venv/.installed
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target $(@D) 'nvidia-cublas-cu12==12.9.*'
	touch $@

out/sample.mp4: | install
	$(BIN)/matchreel sample $@

# Pins what is installed now. Run it after upgrading packages and passing the tests.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt
