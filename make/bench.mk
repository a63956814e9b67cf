# Timing Tapline beside its peers.
#
#   make bench-setup                         install the peers
#   make bench                               every job, at full size
#   make bench BENCH='export --rows 500000'  some jobs, or another size; BENCH=--help lists them
#   make bench PEERS=FOLDER                  with an environment that already has the peers

PEERS ?= $(BUILD)/peers

DEBIAN_PEERS := python3-pyodbc time sqlite3 lttng-tools liblttng-ust-dev babeltrace2
CONDA_PEERS  := duckdb-cli polars pyarrow

BENCH_SOURCES := $(wildcard tests/bench/programs/*.c)
BENCH_LTTNG   := $(shell pkg-config --exists lttng-ust 2> /dev/null && echo $(BUILD)/bench/publish_lttng)

.PHONY: bench bench-setup
bench: all $(patsubst tests/bench/programs/%.c,$(BUILD)/bench/%,$(BENCH_SOURCES)) $(BENCH_LTTNG)
	@$(PYTHON) tests/bench/main.py --build $(BUILD) --peers $(PEERS) $(BENCH)

bench-setup:
	scripts/setup $(DEBIAN_PEERS)
	scripts/unpack $(BUILD)/servers clickhouse-server
	@command -v micromamba > /dev/null || \
	    { echo "DuckDB and Polars come from conda-forge: install micromamba, or set PEERS"; exit 1; }
	test -d $(PEERS) || micromamba create --yes --root-prefix $(abspath $(BUILD))/micromamba \
	    --prefix $(abspath $(PEERS)) --override-channels --channel conda-forge $(CONDA_PEERS)

$(BUILD)/bench/%: tests/bench/programs/%.c $(BUILD)/libtapline.so
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< -L$(BUILD) -ltapline -lm -Wl,-rpath,'$$ORIGIN/..'

$(BUILD)/bench/publish_lttng: tests/bench/peers/publish_lttng.c
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< $$(pkg-config --libs lttng-ust)

lint: $(patsubst %.c,$(BUILD)/tidied/%,$(BENCH_SOURCES))
.SECONDARY: $(call objects,$(BENCH_SOURCES))
-include $(wildcard $(BUILD)/bench/*.d)
