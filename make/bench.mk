# Timing Tapline beside its peers.
#
#   make bench-setup                         install the peers
#   make bench                               every job, and a table of the results
#   make bench BENCH='export --rows 500000'  some jobs, or another size; BENCH=--help lists them
#   make bench PEERS=FOLDER                  with an environment that already has the peers

PEERS ?= $(BUILD)/peers

DEBIAN_PEERS := python3-pyodbc time sqlite3 lttng-tools liblttng-ust-dev babeltrace2 \
                miller valgrind g++ libspdlog-dev libestr0 libfastjson4 libglib2.0-0 libivykis0 \
                libjson-c5 libnet1 libpcre3 libwrap0
CONDA_PEERS  := duckdb-cli polars pyarrow

# Installed, these two would displace each other and the system's logger, so they are only unpacked.
SYSLOGS := rsyslog syslog-ng-core
QUILL   := $(BUILD)/quill
CONDA    = micromamba create --yes --root-prefix $(abspath $(BUILD))/micromamba \
           --override-channels --channel conda-forge --prefix

BENCH_SOURCES := $(wildcard tests/bench/programs/*.c)
BENCH_LTTNG   := $(shell pkg-config --exists lttng-ust 2> /dev/null && echo $(BUILD)/bench/publish_lttng)
BENCH_SPDLOG  := $(shell pkg-config --exists spdlog 2> /dev/null && echo $(BUILD)/bench/publish_spdlog)
BENCH_QUILL   := $(if $(wildcard $(QUILL)/include/quill),$(BUILD)/bench/publish_quill)

.PHONY: bench bench-setup
bench: all $(patsubst tests/bench/programs/%.c,$(BUILD)/bench/%,$(BENCH_SOURCES)) \
       $(BUILD)/bench/insert_sqlite $(BENCH_LTTNG) $(BENCH_SPDLOG) $(BENCH_QUILL)
	@$(PYTHON) tests/bench/main.py --build $(BUILD) --peers $(PEERS) $(BENCH)

bench-setup:
	scripts/setup $(DEBIAN_PEERS)
	scripts/unpack $(BUILD)/servers clickhouse-server
	@command -v micromamba > /dev/null || \
	    { echo "DuckDB and Polars come from conda-forge: install micromamba, or set PEERS"; exit 1; }
	test -d $(PEERS) || $(CONDA) $(abspath $(PEERS)) $(CONDA_PEERS)
	test -d $(QUILL) || $(CONDA) $(abspath $(QUILL)) quill
	mkdir -p $(BUILD)/syslogs && cd $(BUILD)/syslogs && apt-get download $(SYSLOGS) && \
	    for package in *.deb; do dpkg --extract $$package . && rm $$package || exit 1; done

$(BUILD)/bench/%: tests/bench/programs/%.c $(BUILD)/libtapline.so
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< -L$(BUILD) -ltapline -lm -Wl,-rpath,'$$ORIGIN/..'

$(BUILD)/bench/judge: tests/bench/programs/judge.c $(BUILD)/parts.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< $(BUILD)/parts.a $(PROGRAM_LIBS)

$(BUILD)/bench/publish_lttng: tests/bench/peers/publish_lttng.c
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< $$(pkg-config --libs lttng-ust)

$(BUILD)/bench/insert_sqlite: tests/bench/peers/insert_sqlite.c
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< -lsqlite3

$(BUILD)/bench/publish_spdlog: PEER_FLAGS = $$(pkg-config --cflags --libs spdlog)
$(BUILD)/bench/publish_quill: PEER_FLAGS = -isystem $(QUILL)/include
$(BUILD)/bench/publish_%: tests/bench/peers/publish_%.cpp tests/bench/programs/messages.h
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -DNDEBUG -pthread -I. -o $@ $< $(PEER_FLAGS)

lint: $(patsubst %.c,$(BUILD)/tidied/%.ok,$(BENCH_SOURCES))
.SECONDARY: $(call objects,$(BENCH_SOURCES))
-include $(wildcard $(BUILD)/bench/*.d)
