# The Python package. $(BUILD)/python can go on PYTHONPATH as it is.

PACKAGE        := $(BUILD)/python/tapline
PYTHON_FILES   := *.py *.pyi py.typed _script/*.py _script/boot/*.py
MODULES        := _native.abi3.so _reader.abi3.so $(patsubst agent/python/tapline/%,%,\
                      $(wildcard $(addprefix agent/python/tapline/,$(PYTHON_FILES))))
NATIVE_SOURCES := $(call sources,agent/python/native)
READER_SOURCES := $(call sources,collector/python)
NATIVE_OBJECTS := $(call objects,$(NATIVE_SOURCES) $(READER_SOURCES))
NATIVE_TIDIED  := $(patsubst %.c,$(BUILD)/tidied/%.ok,$(NATIVE_SOURCES) $(READER_SOURCES))
PYTHON_HEADERS  = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

.PHONY: python python-stripped lint-python
all: python
python: $(MODULES:%=$(PACKAGE)/%) $(PACKAGE)/tapline

$(NATIVE_OBJECTS) $(NATIVE_TIDIED): private LANGUAGE += -isystem $(PYTHON_HEADERS)

$(PACKAGE)/_native.abi3.so: $(call objects,$(NATIVE_SOURCES)) $(BUILD)/parts.a \
                            agent/python/native/exports.map
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-z,nodelete,--version-script=$(filter %.map,$^) -o $@ \
	    $(filter-out %.map,$^) $(LIBRARY_LIBS)

# ZeroMQ is linked, since a lazy load that fails would end the user's interpreter.
$(PACKAGE)/_reader.abi3.so: $(call objects,$(READER_SOURCES)) $(BUILD)/parts.a \
                            collector/python/exports.map
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-z,nodelete,--version-script=$(filter %.map,$^) -o $@ \
	    $(filter-out %.map,$^) $(PROGRAM_LIBS) -Wl,--no-as-needed -lzmq

$(PACKAGE)/tapline: | $(BUILD)/tapline
	@mkdir -p $(@D) && ln -sf ../../tapline $@

$(PACKAGE)/%: agent/python/tapline/%
	@mkdir -p $(@D) && cp $< $@

# What goes in a wheel has no debugging information, which would name the folder of the build.
python-stripped: $(BUILD)/stripped/tapline \
                 $(patsubst %,$(BUILD)/stripped/python/tapline/%.abi3.so,_native _reader)

$(BUILD)/stripped/%: $(BUILD)/%
	@mkdir -p $(@D) && strip --strip-unneeded -o $@ $<

lint: $(NATIVE_TIDIED) lint-python
lint-python:
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy agent/python/tapline agent/examples/orders.py

-include $(NATIVE_OBJECTS:.o=.d)
