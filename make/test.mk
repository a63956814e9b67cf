# Tests and linters.

SANITIZERS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

UNIT_SOURCES := $(call sources,tests/unit)
JOB_SOURCES  := $(wildcard tests/jobs/*.c)
INJECTOR     := tests/inject/inject.c
JOBS         := $(patsubst %.c,$(BUILD)/%,$(JOB_SOURCES)) $(BUILD)/tests/inject.so

$(BUILD)/tests/unit: $(call objects,$(UNIT_SOURCES)) $(BUILD)/parts.a
	@mkdir -p $(@D)
	$(LINK) $(PROGRAM_LDFLAGS) -o $@ $^ $(PROGRAM_LIBS) $$(pkg-config --libs check)

# Small programs that the end-to-end tests record. They see only tapline.h, as any job does.
$(BUILD)/tests/jobs/%: tests/jobs/%.c $(BUILD)/libtapline.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< $(BUILD)/libtapline.a $(LIBRARY_LIBS)

# Preloaded to make calls fail. It stands in front of a sanitizer's library, so it uses none.
$(BUILD)/tests/inject.so: $(INJECTOR)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) -O2 -g -fPIC -shared -o $@ $<

# This one is no job: it makes the catalog's calls, so it is linked as the program is.
$(BUILD)/tests/jobs/catalog_call: tests/jobs/catalog_call.c $(BUILD)/parts.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $(PROGRAM_LDFLAGS) -o $@ $< $(BUILD)/parts.a $(PROGRAM_LIBS)

.PHONY: test test-unit test-e2e test-sanitized test-programs
test-programs: all $(BUILD)/tests/unit $(JOBS)

# Every end-to-end test runs under the sanitizers, so only those with a mark run twice.
test: test-programs
	@$(MAKE) test-unit test-seeds
	@$(MAKE) test-e2e PYTEST="-m ordinary_build $(PYTEST)"
	@$(MAKE) test-browser
	@$(MAKE) test-sanitized

# CK_RUN_SUITE=NAME runs one file's tests.
test-unit: $(BUILD)/tests/unit
	$<

# All of them, on the ordinary build. PYTEST='-k NAME' runs some.
test-e2e: all $(JOBS)
	TAPLINE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/e2e -q -n 3 $(PYTEST)

# The tests of crashes and faults, at full length. They mostly wait, so many run at once.
.PHONY: soak
soak:
	@TAPLINE_SOAK=1 $(MAKE) test-e2e PYTEST="-n 8 -k 'test_crashes or test_faults or test_limits' $(PYTEST)"

# Records a store and a spool in tests/releases, for every later release to open.
.PHONY: release-fixture
release-fixture: all $(JOBS)
	TAPLINE_BUILD=$(abspath $(BUILD)) unshare --map-root-user --mount --uts $(PYTHON) tests/e2e/releases.py

# Loading and scanning UBSan's messages would take a third of the time of each short command. So it
# only traps, and ASan gives the line. `make test-sanitized TRAPS=` in a clean build has the messages.
TRAPS     := -fsanitize-undefined-trap-on-error
SANITIZED  = BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZERS) $(TRAPS)' \
             PROGRAM_LDFLAGS='-no-pie tests/inject/traps.c'
test-sanitized:
	@$(MAKE) $(SANITIZED) test-programs
	@$(MAKE) $(SANITIZED) test-unit test-seeds
	@$(MAKE) $(SANITIZED) test-e2e

C_FILES := $(shell find proto agent collector tests -name '*.[ch]')
TIDIED  := $(patsubst %.c,$(BUILD)/tidied/%.ok,$(SOURCES) $(UNIT_SOURCES) $(JOB_SOURCES) \
                                            $(call sources,agent/examples tests/fuzz tests/inject))

.PHONY: lint format
lint: $(TIDIED)
	scripts/check-layers
	clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON) -m flake8 .

format:
	clang-format -i $(C_FILES)

# A file is read again whenever it has to be compiled again.
$(BUILD)/tidied/%.ok: %.c $(BUILD)/objects/%.o .clang-tidy
	@mkdir -p $(@D) && echo "clang-tidy $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) 2> $@.log || { cat $@.log; exit 1; }
	@touch $@

.SECONDARY: $(call objects,$(INJECTOR) $(JOB_SOURCES) $(wildcard agent/examples/*.c))
-include $(patsubst %.o,%.d,$(call objects,$(UNIT_SOURCES))) $(JOBS:=.d)
