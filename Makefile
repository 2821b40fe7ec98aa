PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
FILE ?= out/sample.mp4
export FILE
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(CURDIR)/$(BIN):$(PATH):$(CURDIR)/.tools/bin

.PHONY: install demo test lint chaos bench constraints programs test-programs

# With an NVIDIA card, Whisper needs CUDA 12's cuBLAS. torch brings only CUDA 13's.
CUBLAS := $(if $(wildcard /dev/nvidiactl /usr/lib/wsl/lib/libcuda.so.1),.venv/cuda12/.installed)

install: programs .venv/.installed $(CUBLAS)

SAMPLE := $(if $(filter file,$(origin FILE)),out/sample.mp4)
LINE_UPS = $(if $(SAMPLE),$(addprefix --players ,$(shell ls out/sample.players.csv 2>/dev/null)))

demo: install $(SAMPLE)
	$(BIN)/matchreel detect --out out $(LINE_UPS) $(ARGS) -- "$$FILE"

test: install test-programs .venv/.dev-installed
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: install test-programs .venv/.dev-installed
	$(BIN)/python -m benchmarks.service.chaos $(ARGS)

bench: install
	$(BIN)/python -m benchmarks.speed.whole_job $(ARGS)

programs:
	@scripts/install-programs ffmpeg postgres redis fonts

test-programs:
	@scripts/install-programs chromium firefox-esr pgbouncer conda-tools

PIP_INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt uv
	$(PIP_INSTALL) -e '.[all]'
	touch $@

# The tests read edit lists back with OpenTimelineIO, which has no wheel for this Python. Its build needs a C++
# compiler, and to be told which Python it is for.
.venv/.dev-installed: .venv/.installed
	CMAKE_ARGS="-DPYTHON_EXECUTABLE=$(CURDIR)/$(BIN)/python -DCMAKE_CXX_FLAGS_RELEASE=-O0" \
		$(PIP_INSTALL) -e '.[dev]'
	touch $@

.venv/cuda12/.installed: | .venv/.installed
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target $(@D) 'nvidia-cublas-cu12==12.9.*'
	touch $@

out/sample.mp4: | install
	$(BIN)/matchreel sample $@

# Pins what is installed now. Run it after upgrading packages and passing the tests.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' | grep -vE '^(cuda-|nvidia-|triton)' > constraints.txt
