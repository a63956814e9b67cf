# `make test-threads` runs the tests of everything that has threads under ThreadSanitizer, and fails
# if any process reported anything. PYTEST='-k NAME' runs some.

THREADS      := $(abspath $(BUILD))/threads
THREAD_UNITS := csv_reader keyed sorter spool
THREAD_TESTS := recording spool live_taps stop hosts exec export diff data_flows packages databases \
                web_rows web_runs web_safety forward fleet python_runs
NOT_WITH_SETTINGS := \
    tests/e2e/test_recording.py::test_the_library_exports_only_its_own_names_and_links_no_zeromq

THREADS_MAKE = $(MAKE) BUILD=$(BUILD)/threads CFLAGS='-O1 -g -fsanitize=thread' \
               LDFLAGS='$(THREADS)/settings.o -Wl,--wrap=clone,--wrap=tl_lazy_load'

.PHONY: test-threads
test-threads: $(THREADS)/settings.o
	+@$(THREADS_MAKE) -s all $(BUILD)/threads/tests/unit $(JOBS:$(BUILD)/%=$(BUILD)/threads/%)
	@rm -rf $(THREADS)/reports && mkdir -m 777 $(THREADS)/reports
	@for suite in $(THREAD_UNITS); do \
	    CK_RUN_SUITE=$${suite}_test.c $(THREADS)/tests/unit || exit 1; done
	@TAPLINE_BUILD=$(THREADS) $(PYTHON) -m pytest $(THREAD_TESTS:%=tests/e2e/test_%.py) -q -n 3 \
	    --deselect $(NOT_WITH_SETTINGS) $(PYTEST)
	@! grep -r SUMMARY $(THREADS)/reports && echo "ThreadSanitizer found nothing."

$(THREADS)/settings.o: tests/threads/settings.c
	@mkdir -p $(@D) && rm -f $(@D)/parts.a # so that all is linked again
	@$(COMPILE) -c -o $@ $<

SETTINGS_TIDIED := $(BUILD)/tidied/tests/threads/settings.ok
lint: $(SETTINGS_TIDIED)
$(THREADS)/settings.o $(SETTINGS_TIDIED) $(call objects,tests/threads/settings.c): \
    private LANGUAGE += -DREPORTS='"$(THREADS)/reports"'
