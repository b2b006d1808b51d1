# The build is CMake's; this file installs what is missing and calls it.
BUILD ?= build
PREFIX ?= /usr/local
VENV := build/venv
PYTHON ?= $(VENV)/bin/python
PACKAGES := $(if $(filter $(VENV)/%,$(PYTHON)),$(VENV)/installed)
CMAKE_OPTIONS ?=
PYTEST_OPTIONS ?= -n auto --dist worksteal
MAKEFLAGS += --no-print-directory
export GRIDSTEP_BUILD = $(BUILD)

.PHONY: all install demo test test-installation bench lint clean

all:
	@scripts/setup build
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_OPTIONS)
	@cmake --build $(BUILD) --parallel $$(nproc)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

demo: all
	$(BUILD)/gridstep run examples/spots.gstep --shape 384x384 --steps 30000 $$([ -t 2 ] && echo --watch v) \
	    -o out/demo/ -o mass=out/demo/mass.png -o v=out/demo/spots.png -o v=out/demo/spots.gif

test:
	@scripts/setup build test
	@$(MAKE) all $(PACKAGES) CMAKE_OPTIONS='$(CMAKE_OPTIONS) -DGRIDSTEP_TESTS=ON'
	ctest --test-dir $(BUILD) --parallel $$(nproc) --output-on-failure
	$(TEST_ENVIRONMENT) $(PYTHON) -m pytest $(PYTEST_OPTIONS)

test-installation: $(PACKAGES)
	@scripts/setup build test installation dotnet
	$(PYTHON) -m pytest tests/installation

bench: all $(PACKAGES)
	$(PYTHON) -m bench

lint: $(PACKAGES)
	@scripts/setup build test lint dotnet
	@scripts/lint $(PYTHON)

$(VENV)/installed: requirements.txt
	@scripts/setup python
	@touch $@

clean:
	rm -rf build
