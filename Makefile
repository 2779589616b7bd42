# A thin front for CMake. Each target first installs what it needs, and says what that is.
BUILD ?= build
PREFIX ?= /usr/local
WITH_TOOLS = . scripts/environment.sh &&
EDITOR_SCRIPT = $(WITH_TOOLS) WARPSTEP=$(abspath $(BUILD))/bin/warpstep npm --prefix editors/vscode run --silent

.PHONY: all demo test test-unit test-prompt test-dap test-sanitized test-threads test-editor test-vscode fuzz
.PHONY: test-libraries test-windows windows-tools differential mutation extension vsix lint lint-editor bench gpu dist install clean

# The targets share one build folder, and each already uses every core.
.NOTPARALLEL:

all:
	@scripts/prepare.sh build
	@cmake -S . -B $(BUILD) $(CMAKE_FLAGS) --log-level=WARNING >/dev/null
	@cmake --build $(BUILD) --parallel $$(nproc) -- --no-print-directory -s

demo: all
	@scripts/prepare.sh nvcc gdb
	@$(WITH_TOOLS) cd examples && nvcc -g -G photo.cu -o $(abspath $(BUILD))/photo
	@$(WITH_TOOLS) examples/demo.sh $(BUILD)/bin/warpstep $(BUILD)/photo

# This comes before `all`, which builds the parts that run inside Windows only if it finds mingw-w64.
windows-tools:
	@scripts/prepare.sh windows

# PYTEST_FLAGS picks among the prompt's tests, so it leaves the other two kinds out.
test: windows-tools $(if $(PYTEST_FLAGS),test-prompt,test-unit test-prompt test-dap)

test-unit: all
	@scripts/prepare.sh unit
	@cmake -S . -B $(BUILD) -DWARPSTEP_UNIT_TESTS=ON --log-level=WARNING >/dev/null
	@cmake --build $(BUILD) --target unit-tests --parallel $$(nproc) -- --no-print-directory -s
	@cd $(BUILD)/tests/unit && ctest --output-on-failure --no-tests=error

test-prompt: windows-tools all
	@scripts/prepare.sh nvcc test
	@$(WITH_TOOLS) WARPSTEP=$(abspath $(BUILD))/bin/warpstep $$PYTHON -m pytest -n auto tests \
	    --ignore=tests/libraries $(PYTEST_FLAGS)

# The types of large libraries, whose programs are slow to build.
test-libraries: all extension
	@scripts/prepare.sh nvcc test cutlass packages
	@$(WITH_TOOLS) WARPSTEP=$(abspath $(BUILD))/bin/warpstep $$PYTHON -m pytest -n auto --dist loadfile \
	    tests/libraries $(PYTEST_FLAGS)
	$(if $(PYTEST_FLAGS),,@$(EDITOR_SCRIPT) test:libraries)

# The tests of CUDA's calls and of the checks, with their programs built for Windows.
WINDOWS_TOPICS = programs calls streams devices pools checks host_checks value_checks causes work_order memory_model \
    report_words endless_waits timed_waits
test-windows: windows-tools all
	@scripts/prepare.sh nvcc test
	@$(WITH_TOOLS) WARPSTEP=$(abspath $(BUILD))/bin/warpstep PYTHONPATH=tests $$PYTHON -m pytest -n auto \
	    -p windows.whole_suite $(WINDOWS_TOPICS:%=tests/test_%.py) $(PYTEST_FLAGS)

test-dap: windows-tools all extension
	@scripts/prepare.sh nvcc test
	@$(EDITOR_SCRIPT) test

test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=build/sanitized CMAKE_FLAGS=-DWARPSTEP_SANITIZE=ON

# The tests in which blocks run on several threads.
test-threads:
	@$(MAKE) --no-print-directory test BUILD=build/threads \
	    CMAKE_FLAGS='-DWARPSTEP_SANITIZE_THREADS=ON -DWARPSTEP_WINDOWS=OFF' \
	    PYTEST_FLAGS='-k "on_any_number_of_threads or looks_suspect or many_host_threads or test_time.py"'

# A short run that is the same each time; or, with FUZZ_SECONDS=N, that long for each target.
fuzz:
	@scripts/prepare.sh nvcc test fuzz
	@$(MAKE) --no-print-directory BUILD=build/fuzz \
	    CMAKE_FLAGS='-DCMAKE_C_COMPILER=clang-14 -DWARPSTEP_SANITIZE=ON -DWARPSTEP_FUZZ=ON'
	@$(WITH_TOOLS) $$PYTHON tests/fuzz/run.py build/fuzz 1500 $(FUZZ_TARGETS)

# Random kernels against the same code on the host. `make test` compares a few.
differential: all
	@scripts/prepare.sh nvcc test
	@$(WITH_TOOLS) WARPSTEP=$(abspath $(BUILD))/bin/warpstep $$PYTHON tests/differential/compare.py $(DIFFERENTIAL_FLAGS)

# Counts how many mutants of correct kernels the checks find, by family.
mutation: all
	@scripts/prepare.sh nvcc test
	@$(WITH_TOOLS) WARPSTEP=$(abspath $(BUILD))/bin/warpstep $$PYTHON tests/mutation/measure.py $(MUTATION_FLAGS)

test-editor: lint-editor test-dap

# The extension in real VS Code. It needs a conda client.
test-vscode: all vsix
	@scripts/prepare.sh nvcc test vscode python
	@$(EDITOR_SCRIPT) test:vscode

# Compiling the extension also checks its types, and compiles the DAP server's tests.
extension:
	@scripts/prepare.sh node
	@$(EDITOR_SCRIPT) build

vsix: extension
	@mkdir -p build
	@$(EDITOR_SCRIPT) package -- --out ../../build/warpstep.vsix

lint: all
	@scripts/prepare.sh lint
	@$(WITH_TOOLS) scripts/lint.sh $(BUILD)

lint-editor: extension
	@$(EDITOR_SCRIPT) lint

bench: windows-tools all
	@scripts/prepare.sh nvcc test
	@$(WITH_TOOLS) WARPSTEP_DEVICE=cpu $$PYTHON bench/measure.py $(BUILD)
	@$(WITH_TOOLS) WARPSTEP_DEVICE=cpu $$PYTHON bench/debugging.py $(BUILD)
	@$(WITH_TOOLS) WARPSTEP_DEVICE=cpu $$PYTHON bench/history.py $(BUILD)
	@$(WITH_TOOLS) WARPSTEP_DEVICE=cpu $$PYTHON bench/windows.py $(BUILD)

# On a machine with a GPU: the GPU path's tests there, and its figures beside its peers'.
gpu: all
	@WARPSTEP_REAL_GPU=1 $(MAKE) --no-print-directory test \
	    PYTEST_FLAGS='-n 0 -k "test_gpu or test_captures or test_python or test_history_property"'
	@$(WITH_TOOLS) $$PYTHON bench/gpu.py $(BUILD)

# The packages always have the parts that run inside Windows.
dist:
	@scripts/prepare.sh mingw
	@$(MAKE) --no-print-directory all
	@scripts/dist.sh $(BUILD)

install: all
	@cmake --install $(BUILD) --prefix $(DESTDIR)$(PREFIX)

clean:
	rm -rf build
