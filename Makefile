# Each target sets up what it needs in .venv. Pass options as ARGS="...".
PYTHON ?= python3
VENV := .venv
RUN := $(VENV)/bin/python
INSTALL := $(RUN) -m pip install --quiet --disable-pip-version-check --editable
PYTEST_OPTIONS := --numprocesses=auto --maxprocesses=4 --dist=worksteal
VERSION ?= 3.14
# Loops, stores and faults build quickly on Mesa, so it runs their own tests too.
MESA_TESTS := tests/drivers tests/memory/test_faults.py $(patsubst %,tests/compiler/test_%.py,control_flow faults stores)
OCLGRIND ?= /usr/lib/oclgrind/liboclgrind-rt-icd.so
# PYCOMPUTE_DEVICE is cleared, so that a misspelt name does not pass for a missing driver.
HAS_DEVICE := env -u PYCOMPUTE_DEVICE $(RUN) -m pycompute devices >/dev/null

.PHONY: demo test test-forced test-oclgrind test-mesa test-sanitized test-python bench docs lint device clean
.NOTPARALLEL:

demo: device
	$(RUN) -m pycompute demo $(ARGS)

test: $(VENV)/dev.stamp device
	$(RUN) -m pytest $(PYTEST_OPTIONS) -m "not forced" $(ARGS)

test-forced: $(VENV)/dev.stamp device
	$(RUN) -m pytest $(PYTEST_OPTIONS) -m forced $(ARGS)

test-oclgrind: $(VENV)/dev.stamp
	OCL_ICD_VENDORS=$(OCLGRIND) PYCOMPUTE_DEVICE=oclgrind $(RUN) -m pytest $(PYTEST_OPTIONS) tests/oclgrind $(ARGS)

test-mesa: $(VENV)/dev.stamp
	.ci/mesa cpu $(RUN) -m pytest $(PYTEST_OPTIONS) $(MESA_TESTS) $(ARGS)
	.ci/mesa gpu $(RUN) -m pytest $(PYTEST_OPTIONS) $(MESA_TESTS) $(ARGS)

test-sanitized: $(VENV)/dev.stamp device
	.ci/sanitize $(RUN) $(PYTEST_OPTIONS) -m "not forced" $(ARGS)

test-python: device
	.ci/python "$(VERSION)" $(PYTEST_OPTIONS) -m "not forced" $(ARGS)

bench: $(VENV)/dev.stamp device
	$(RUN) -m bench $(ARGS)

docs: $(VENV)/dev.stamp
	$(RUN) -m mkdocs build --strict

lint: $(VENV)/dev.stamp
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy
	$(VENV)/bin/lint-imports --no-cache

device: $(VENV)/package.stamp
	@$(HAS_DEVICE) 2>&1 || { \
	    echo "No working OpenCL device. Adding the cpu extra (Intel's driver, 0.9 GB, x86-64 only)."; \
	    $(INSTALL) '.[cpu]' && $(HAS_DEVICE); \
	} || { \
	    echo "The cpu extra gave no device here. Install PoCL (Debian and Ubuntu: pocl-opencl-icd and" \
	         "ocl-icd-libopencl1; Fedora, Arch and Homebrew: pocl), then run make again." \
	         "'$(RUN) -m pycompute doctor' says more." >&2; \
	    exit 1; \
	}

$(VENV)/created.stamp:
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/package.stamp: $(VENV)/created.stamp pyproject.toml setup.py build_ffi.py $(wildcard csrc/*)
	$(INSTALL) .
	@touch $@

$(VENV)/dev.stamp: pyproject.toml | $(VENV)/package.stamp
	$(INSTALL) '.[dev]'
	@touch $@

clean:
	rm -rf $(VENV) build *.egg-info pycompute/*.so
