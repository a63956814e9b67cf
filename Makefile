# make setup    install what building and testing need (Debian 12)
# make          build build/tapline, libtapline and the Python package
# make demo     catch a wrong night and tap a package, in a home of its own
# make install  install under PREFIX (/usr/local); also uninstall, deb and wheel
# make test     run every test, most of them under ASan and UBSan
# make soak     kill and break things for some minutes, and check that nothing is lost
# make fuzz     fuzz the parsers; `make test-threads` looks for races
# make lint     check the format and run the linters
# make bench    time Tapline beside its peers (see `make bench-setup`)

BUILD  ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif

.PHONY: all setup demo clean
all:

# With `setup` among the goals, nothing else may start until it is done.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
LATER := $(filter-out setup,$(MAKECMDGOALS))
setup:
	@scripts/setup
	$(if $(LATER),@$(MAKE) $(LATER))
$(LATER): setup
	@:
else
include make/build.mk make/dashboards.mk make/extension.mk make/test.mk make/fuzz.mk make/threads.mk \
        make/python.mk make/install.mk
-include make/bench.mk

demo: all
	@scripts/demo $(BUILD)

clean:
	rm -rf $(BUILD)
endif
