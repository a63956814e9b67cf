# Installing and packaging; see docs/install.md.

PREFIX  ?= /usr/local
LIBDIR  ?= $(PREFIX)/lib
UNITDIR ?= $(PREFIX)/share/systemd/user

# Where Python looks under PREFIX. Debian's has another name for the system's own folders.
PYTHON_VERSION = $(shell $(PYTHON) -c 'import sys; print(*sys.version_info[:2], sep=".")')
PYTHON_SITE    = $(if $(filter /usr /usr/local,$(PREFIX)),dist,site)-packages
ifndef PYTHONDIR
PYTHONDIR := $(PREFIX)/lib/python$(PYTHON_VERSION)/$(PYTHON_SITE)
endif

VERSION := $(shell sed -n 's/.*define TAPLINE_VERSION "\(.*\)"/\1/p' agent/include/tapline.h)
MANUAL  := $(BUILD)/man
UNITS   := $(notdir $(wildcard packaging/systemd/*))
SAMPLES := $(filter-out %-sorted.csv,$(notdir $(wildcard agent/examples/*.*)))
BUILT   := $(BUILD)/tapline $(BUILD)/libtapline.so $(BUILD)/libtapline.a $(BUILD)/tapline_sqlite.so \
           $(MANUAL)/tapline.1 python

# With the rest, so that `sudo make install` leaves nothing of root's in the build.
all: $(MANUAL)/tapline.1
$(MANUAL)/tapline.1: $(BUILD)/tapline
	@rm -rf $(@D) && mkdir -p $(@D) && $< --manual $(@D)

# docs/commands.md ends with the list of commands, which this brings up to date.
.PHONY: reference
reference: $(BUILD)/tapline
	@sed -i '/^<!-- `make reference`/q' docs/commands.md && $< --reference >> docs/commands.md

# The one list of what is installed. $(1) is called with a kind, a source, a folder and a name.
define each_file
$(call $(1),program,$(BUILD)/tapline,$(PREFIX)/bin,tapline)
$(call $(1),data,agent/include/tapline.h,$(PREFIX)/include,tapline.h)
$(call $(1),data,$(BUILD)/libtapline.so.0,$(LIBDIR),libtapline.so.$(VERSION))
$(call $(1),link,libtapline.so.$(VERSION),$(LIBDIR),libtapline.so.0)
$(call $(1),link,libtapline.so.0,$(LIBDIR),libtapline.so)
$(call $(1),data,$(BUILD)/libtapline.a,$(LIBDIR),libtapline.a)
$(call $(1),template,packaging/tapline.pc,$(LIBDIR)/pkgconfig,tapline.pc)
$(call $(1),data,$(BUILD)/tapline_sqlite.so,$(LIBDIR)/tapline,tapline_sqlite.so)
$(call $(1),data,proto/tapline.proto,$(PREFIX)/share/tapline,tapline.proto)
$(call $(1),data,packaging/completions/tapline.bash,$(PREFIX)/share/bash-completion/completions,tapline)
$(call $(1),data,packaging/completions/tapline.zsh,$(PREFIX)/share/zsh/site-functions,_tapline)
$(call $(1),data,packaging/completions/tapline.fish,$(PREFIX)/share/fish/vendor_completions.d,tapline.fish)
$(foreach name,$(MODULES),$(call $(1),data,$(PACKAGE)/$(name),$(PYTHONDIR)/tapline,$(name)))
$(call $(1),link,$(shell realpath -ms --relative-to='$(PYTHONDIR)/tapline' '$(PREFIX)/bin/tapline'),$(PYTHONDIR)/tapline,tapline)
$(foreach name,$(UNITS),$(call $(1),template,packaging/systemd/$(name),$(UNITDIR),$(name)))
$(foreach name,$(SAMPLES),$(call $(1),data,agent/examples/$(name),$(PREFIX)/share/doc/tapline/examples,$(name)))
$(foreach name,tapline.1 $(patsubst %,tapline-%.1,$(subst _,-,$(COMMANDS))),\
    $(call $(1),data,$(MANUAL)/$(name),$(PREFIX)/share/man/man1,$(name)))
endef

put_program  = install -D -m 755 $(1) $(2)
put_data     = install -D -m 644 $(1) $(2)
put_link     = ln -sf $(1) $(2)
put_template = sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' \
    -e 's|@LIBRARY_LIBS@|$(LIBRARY_LIBS)|; s|^ExecStart=tapline|ExecStart="$(PREFIX)/bin/tapline"|' \
    $(1) | $(call put_data,/dev/stdin,$(2))

# Each ends with an empty line, so that every call is a command of its own.
define put
@$(call put_$(1),$(2),'$(DESTDIR)$(3)/$(4)')

endef
define remove
@rm -f '$(DESTDIR)$(3)/$(4)'

endef

# The loader finds libraries in the system's folders only through its cache.
refresh_loader = $(if $(DESTDIR),,$(if $(filter /usr/%,$(LIBDIR)),[ ! -w /etc ] || /sbin/ldconfig))
# Users who cannot write there would compile the modules anew for every job. A .deb has its own step.
compile_python = $(if $(DESTDIR),,@$(PYTHON) -m compileall -q '$(PYTHONDIR)/tapline')
check_prefix   = $(if $(filter /%,$(firstword $(PREFIX))),,$(error PREFIX must be an absolute path))

.PHONY: install uninstall deb wheel test-install
install: $(BUILT)
	$(check_prefix)
	$(call each_file,put)
	$(compile_python)
	$(refresh_loader)
	@echo 'Installed in $(DESTDIR)$(PREFIX)'

uninstall:
	$(check_prefix)
	$(call each_file,remove)
	@rm -rf '$(DESTDIR)$(PYTHONDIR)/tapline' # with what Python has compiled there
	@for folder in '$(DESTDIR)$(LIBDIR)/tapline' '$(DESTDIR)$(PREFIX)/share/tapline' \
	    '$(DESTDIR)$(PREFIX)/share/doc/tapline/examples' '$(DESTDIR)$(PREFIX)/share/doc/tapline'; do \
	    [ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done
	$(refresh_loader)

# Needs just the libraries that the program loads lazily, so that dpkg-shlibdeps can name them.
$(BUILD)/lazy.so: make/build.mk
	@mkdir -p $(@D) && $(CC) -shared -Wl,--no-as-needed -o $@ $(LAZY_LIBRARIES:%=-l%)

deb: $(BUILT) $(BUILD)/lazy.so
	@rm -rf $(BUILD)/deb
	@umask 022 && $(MAKE) install DESTDIR=$(abspath $(BUILD))/deb/debian/tapline PREFIX=/usr \
	    LIBDIR=/usr/lib UNITDIR=/usr/lib/systemd/user PYTHONDIR=/usr/lib/python3/dist-packages
	packaging/deb/pack $(BUILD) $(VERSION)

wheel: python-stripped
	TAPLINE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pip wheel --quiet --no-deps --no-index \
	    --no-build-isolation --wheel-dir $(BUILD)/dist .

# The tests that clone get the last commit, not the working tree.
test-install: deb wheel
	TAPLINE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e $(PYTHON) -m pytest tests/install -q -n 2 $(PYTEST)
