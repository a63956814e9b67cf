# The dashboard's pages, which the program embeds.

PAGES        := $(addprefix $(GENERATED)/dashboards/,index.html app.js app.css)
PAGE_SOURCES := $(shell find dashboards/src -type f) dashboards/tsconfig.json
PAGE_LOCK    := dashboards/package-lock.json

# Every build shares one node_modules. The linters and the browser's driver come only when needed.
PAGE_LIBRARIES := dashboards/node_modules/.libraries
PAGE_TOOLS     := dashboards/node_modules/.tools
ESBUILD        := dashboards/node_modules/.bin/esbuild --bundle --format=esm --log-level=warning

$(call objects,collector/web/server.c): $(PAGES)

$(PAGE_LIBRARIES): $(PAGE_LOCK)
	cd dashboards && npm ci --omit=dev --loglevel=error
	@touch $@

# `npm ci` empties the folder first, so it waits for the pages.
$(PAGE_TOOLS): $(PAGE_LOCK) | $(PAGES) $(PAGE_LIBRARIES)
	cd dashboards && npm ci --include=dev --loglevel=error
	@touch $(PAGE_LIBRARIES) $@

$(PAGES) &: $(PAGE_SOURCES) $(PAGE_LOCK) | $(PAGE_LIBRARIES)
	@echo "esbuild dashboards"
	@$(ESBUILD) --minify --target=es2022 --loader:.html=copy --outdir=$(GENERATED)/dashboards \
	    dashboards/src/index.html dashboards/src/app.tsx
	@touch $(PAGES)

# Scripts that drive a browser. They go inside node_modules, from where Node finds Playwright.
BROWSER_SCRIPTS := dashboards/node_modules/.scripts

$(BROWSER_SCRIPTS)/%.mjs: dashboards/tests/%.ts $(wildcard dashboards/tests/*) $(PAGE_SOURCES) $(PAGE_TOOLS)
	@$(ESBUILD) --platform=node --packages=external --sourcemap=inline --outfile=$@ $<

.PHONY: test-browser lint-pages format-pages page-tools
page-tools: $(PAGE_TOOLS)


# BROWSER_TESTS=PATTERN runs some, and BROWSERS=NAME runs them in one browser.
BROWSERS := chromium firefox
test-browser: all $(BUILD)/tests/jobs/actor $(BROWSER_SCRIPTS)/all.mjs
	for browser in $(BROWSERS); do \
	    TAPLINE_BROWSER=$$browser TAPLINE_BUILD=$(BUILD) node --enable-source-maps --test-reporter=spec \
	    $(if $(BROWSER_TESTS),--test-name-pattern='$(BROWSER_TESTS)') $(BROWSER_SCRIPTS)/all.mjs || exit; \
	done

bench: $(BROWSER_SCRIPTS)/timing.mjs

lint: lint-pages
lint-pages: $(PAGE_TOOLS)
	cd dashboards && npx tsc && npx eslint --max-warnings 0 src tests && npx prettier --check src tests

format: format-pages
format-pages: $(PAGE_TOOLS)
	cd dashboards && npx prettier --write --log-level warn src tests
