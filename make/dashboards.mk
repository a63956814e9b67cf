# The dashboard's pages, which the program embeds.

PAGES        := $(addprefix $(GENERATED)/dashboards/,index.html app.js app.css)
PAGE_SOURCES := $(shell find dashboards/src -type f) dashboards/tsconfig.json
PAGE_LOCK    := dashboards/package-lock.json

# Every build shares one node_modules. The linters and the browser's driver come only when needed.
PAGE_LIBRARIES := dashboards/node_modules/.libraries
PAGE_TOOLS     := dashboards/node_modules/.tools
ESBUILD        := dashboards/node_modules/.bin/esbuild --bundle --format=esm --log-level=warning

$(call objects,collector/web/pages.c): $(PAGES)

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
