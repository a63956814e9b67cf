# The program and the library.

# libtapline is loaded into other people's programs, so it links only small, threadless libraries.
LIBRARY_LIBS := -lprotobuf-c -lxxhash -lutf8proc -luuid -lm
PROGRAM_LIBS := $(LIBRARY_LIBS) -lsqlite3 -lcsv -llz4 -lzstd -ljansson -lyaml \
                -lncursesw -ltinfo -lresolv

# Each of these takes longer to load than a whole `fire`, so it is loaded at its first call and not
# linked. A file that calls one includes "lazy/NAME.h"; see proto/base/lazy_load.h.
LAZY_LIBRARIES := curl icui18n icuuc microhttpd odbc xml2 z zip zmq

GENERATED := $(BUILD)/generated
WARNINGS  := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef \
             -Wno-missing-field-initializers -Wno-format-truncation
LANGUAGE  := -std=gnu17 -D_GNU_SOURCE -I. -I$(GENERATED) -Iagent/include \
             $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libxml-2.0))
COMPILE    = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC \
             -fno-semantic-interposition -pthread -MMD -MP
LINK       = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--as-needed

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))

COMMANDS := $(sort $(basename $(notdir $(wildcard collector/cli/commands/*.c))))
EXAMPLES := $(patsubst agent/%.c,$(BUILD)/%,$(wildcard agent/examples/*.c))
SOURCES  := $(filter-out agent/examples/% agent/python/% collector/python/%,\
                         $(call sources,proto agent collector))
OBJECTS  := $(call objects,$(SOURCES)) $(GENERATED)/proto/tapline.pb-c.o
HEADERS  := $(GENERATED)/proto/tapline.pb-c.h $(GENERATED)/commands.def \
            $(LAZY_LIBRARIES:%=$(GENERATED)/lazy/%.h) \
            $(patsubst %,$(GENERATED)/%.inc,$(wildcard collector/*/*.sql collector/*/*/*.sql \
                                                      collector/*/*.css))
MAIN     := $(call objects,collector/cli/main.c)
LIBRARY  := $(call objects,$(call sources,agent/lib))

all: $(BUILD)/tapline $(BUILD)/libtapline.so $(BUILD)/libtapline.a $(EXAMPLES)

# Everything but main. The program, the library and the tests each take what they need of it.
$(BUILD)/parts.a: $(filter-out $(MAIN),$(OBJECTS))
	@rm -f $@ && $(AR) qcsT $@ $^

$(BUILD)/tapline: $(MAIN) $(BUILD)/parts.a
	$(LINK) $(PROGRAM_LDFLAGS) -o $@ $^ $(PROGRAM_LIBS)

# One object in which only the names of tapline.h are global, so that none can clash with a job's.
$(BUILD)/libtapline.o: $(LIBRARY) $(BUILD)/parts.a
	$(LD) -r -o $@ $^
	objcopy --wildcard --keep-global-symbol='tapline_[!_]*' $@

$(BUILD)/libtapline.a: $(BUILD)/libtapline.o
	@rm -f $@ && $(AR) qcs $@ $^

# nodelete: its fork handlers and open runs must outlive a dlclose.
$(BUILD)/libtapline.so: $(BUILD)/libtapline.o
	$(LINK) -shared -Wl,-soname,libtapline.so.0,-z,nodelete -o $@.0 $^ $(LIBRARY_LIBS)
	@ln -sf libtapline.so.0 $@

$(BUILD)/examples/%: agent/examples/%.c $(BUILD)/libtapline.so
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< -L$(BUILD) -ltapline -Wl,-rpath,'$$ORIGIN/..'

$(BUILD)/objects/%.o: %.c | $(HEADERS)
	@mkdir -p $(@D) && echo "cc $<"
	@$(COMPILE) -c -o $@ $<

$(GENERATED)/%.o: $(GENERATED)/%.c
	@$(COMPILE) -c -o $@ $<

$(GENERATED)/proto/tapline.pb-c.c $(GENERATED)/proto/tapline.pb-c.h &: proto/tapline.proto
	@mkdir -p $(GENERATED)
	protoc-c --c_out=$(GENERATED) $<

# A file's bytes, as the inside of an array.
$(GENERATED)/%.inc: %
	@mkdir -p $(@D)
	@od -An -v -td1 $< | tr -s ' \n' '\n' | grep . | paste -sd, > $@

$(GENERATED)/lazy/%.h: scripts/lazy-header
	@mkdir -p $(@D)
	@$< $$($(CC) -print-file-name=lib$*.so) > $@

$(GENERATED)/commands.def: $(wildcard collector/cli/commands)
	@mkdir -p $(@D)
	@echo '$(patsubst %,COMMAND(%),$(COMMANDS))' > $@

.DELETE_ON_ERROR:
.SECONDARY: $(HEADERS)
-include $(OBJECTS:.o=.d)
