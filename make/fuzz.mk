# Fuzzing. tests/fuzz/fuzz.h says how a target is laid out.
#
#   make fuzz                            every target, for ten minutes of CPU time each
#   make fuzz FUZZ=csv FUZZ_SECONDS=60   some targets, or another time
#   make test-seeds                      only their seeds, with the ordinary compiler
#
# What a fuzzer has learnt stays in $(BUILD)/fuzz/runs/NAME, and so does an input that fails.
# `$(BUILD)/tests/replay/NAME FILE` tries that again. Once it is fixed, add it to the seeds.

FUZZ         ?= $(basename $(notdir $(wildcard tests/fuzz/targets/*.c)))
FUZZ_SECONDS ?= 600
FUZZ_CC      ?= clang

FUZZ_SHARED  := $(filter-out %/libfuzzer.c %/replay.c,$(wildcard tests/fuzz/*.c))
FUZZ_OBJECTS := $(call objects,$(call sources,tests/fuzz))
REPLAYS      := $(FUZZ:%=$(BUILD)/tests/replay/%)

.PHONY: fuzz fuzzers test-seeds
fuzz:
	@scripts/setup clang libclang-rt-dev llvm
	@$(MAKE) fuzzers
	@$(PYTHON) tests/fuzz/main.py --build $(BUILD)/fuzz --seconds $(FUZZ_SECONDS) $(FUZZ)

fuzzers:
	@$(MAKE) BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' WARNINGS=-w \
	    CFLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(FUZZ:%=$(BUILD)/fuzz/tests/fuzz/%)

test-programs: $(REPLAYS)
test-seeds: export ASAN_OPTIONS = detect_stack_use_after_return=1
test-seeds: $(REPLAYS)
	@for replay in $^; do $$replay 2> $$replay.log || { cat $$replay.log; exit 1; }; done

target_objects = $(call objects,tests/fuzz/targets/%.c tests/fuzz/$(1).c $(FUZZ_SHARED))

# See FUZZ_REPLACE in fuzz.h.
define link_target
@mkdir -p $(@D) && echo "link $@"
@$(LINK) $(PROGRAM_LDFLAGS) $(1) -o $@ $^ $(PROGRAM_LIBS) \
    $$(sed -n 's/^FUZZ_REPLACE(\(.*\));/-Wl,--wrap=\1/p' tests/fuzz/targets/$*.c $(FUZZ_SHARED))
endef

$(BUILD)/tests/fuzz/%: $(call target_objects,libfuzzer) $(BUILD)/parts.a
	$(call link_target,-fsanitize=fuzzer)

$(BUILD)/tests/replay/%: $(call target_objects,replay) $(BUILD)/parts.a
	$(call link_target)

.SECONDARY: $(FUZZ_OBJECTS)
-include $(FUZZ_OBJECTS:.o=.d)
