# The loadable SQLite extension. What it uses of the collector is compiled a second time, to call
# SQLite through the program that loads it. It is not linked with SQLite, so a direct call fails here.

EXTENSION_SOURCES := collector/sql/extension/extension.c collector/store/migration.c \
    collector/store/profiles.c collector/store/store.c collector/store/wal_buffer.c \
    $(patsubst %,collector/rows/%.c,cursor lookup readings row_source rowset stored_block) \
    $(patsubst %,collector/sql/%.c,borrow columns condition declaration grouping join_index module \
                                   order parts plan profiles scan shape sums table_name thinning token)
EXTENSION_OBJECTS := $(patsubst %.c,$(BUILD)/extension/%.o,$(EXTENSION_SOURCES))

all: $(BUILD)/tapline_sqlite.so

$(BUILD)/tapline_sqlite.so: $(EXTENSION_OBJECTS) $(BUILD)/parts.a collector/sql/extension/exports.map
	$(LINK) -shared -Wl,--no-undefined,--version-script=$(filter %.map,$^) -o $@ \
	    $(filter-out %.map,$^) $(filter-out -lsqlite3,$(PROGRAM_LIBS))

$(BUILD)/extension/%.o: %.c | $(HEADERS)
	@mkdir -p $(@D) && echo "cc $< for the extension"
	@$(COMPILE) -include collector/sql/extension/routines.h -c -o $@ $<

-include $(EXTENSION_OBJECTS:.o=.d)
