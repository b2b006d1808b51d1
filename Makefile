# The build is CMake's; this file installs what is missing and calls it.
BUILD ?= build
VENV := build/venv
PYTHON ?= $(VENV)/bin/python
PACKAGES := $(if $(filter $(VENV)/%,$(PYTHON)),$(VENV)/installed)
CMAKE_OPTIONS ?=
PYTEST_OPTIONS ?= -n auto
MAKEFLAGS += --no-print-directory
export GRIDSTEP_BUILD = $(BUILD)

.PHONY: all demo test bench lint clean

all:
	@scripts/setup build
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_OPTIONS)
	@cmake --build $(BUILD) --parallel $$(nproc)

demo: all
	$(BUILD)/gridstep run examples/spots.gstep --shape 512x512 --steps 20000 -o out/demo/

test:
	@scripts/setup build test
	@$(MAKE) all $(PACKAGES) CMAKE_OPTIONS='$(CMAKE_OPTIONS) -DGRIDSTEP_TESTS=ON'
	ctest --test-dir $(BUILD) --output-on-failure
	$(TEST_ENVIRONMENT) $(PYTHON) -m pytest $(PYTEST_OPTIONS)

bench: all $(PACKAGES)
	$(PYTHON) -m bench

lint: $(PACKAGES)
	@scripts/setup build test lint
	@scripts/lint $(PYTHON)

$(VENV)/installed: requirements.txt
	@scripts/setup python
	@touch $@

clean:
	rm -rf build
