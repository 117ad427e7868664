.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
.PHONY: help run demo build dev test test-race test-peers test-tools vet lint lint-tools lint-go lint-js assets templ css vendor check-generated bench
.PHONY: fuzz chaos chaos-mutants walk first-schema dist test-dist up logs down

GOLANGCI_VERSION := 2.12.2
GOLANGCI_DIR := $(CURDIR)/.cache/golangci-lint-$(GOLANGCI_VERSION)
GOLANGCI := $(GOLANGCI_DIR)/bin/golangci-lint
LLAMA_CPP := llama.cpp=9222=cpu*
LLAMA_DIR := $(CURDIR)/.cache/llama.cpp
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
NPM_STATIC := static/node_modules/.package-lock.json
NPM_E2E := internal/e2e/node_modules/.package-lock.json

# Go's test cache can't see the program that the end-to-end tests build, hence -count=1.
# Two packages and three tests at a time suit two cores. `make vet` does the vetting.
TESTFLAGS ?= -count=1 -p 2 -parallel 3 -timeout 10m -vet=off
# The race detector needs a build of its own and slows browser tests threefold, so it runs where goroutines share state.
RACE_PACKAGES := ./internal/live ./internal/turn ./handlers/stream
CHAOSFLAGS := -count=1 -v -timeout 0 -tags chaos
# 0 picks a seed, and prints it.
SEED ?= 0
FAULTS ?= 1000

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

run: build ## Build and serve; needs only Go
	./glassbox serve $(ARGS)

demo: build ## Serve a throwaway Glassbox with simulated users; needs Postgres installed, but no key
	./glassbox demo $(ARGS)

build: ## Build ./glassbox
	go build -o glassbox .

dist: ## Build an archive for each of PLATFORMS into dist/
	deploy/dist "$(DIST)" $(PLATFORMS)

up: ## Build and serve with Docker Compose, and show the set-up link
	docker compose up --build --detach --wait; status=$$?; docker compose logs --tail 20; exit $$status

logs: ## Follow the log of what `make up` started
	docker compose logs --follow

down: ## Stop what `make up` started; its data stays
	docker compose down

dev: ## Serve, rebuilding and restarting on every change
	@bash .ci/dev $(ARGS)

test: test-tools ## Install what the tests need, then run them all
	go test $(TESTFLAGS) $(ARGS) ./...
	go test $(TESTFLAGS) -race $(ARGS) $(RACE_PACKAGES)

test-race: test-tools ## Run every test, and the program that they drive, under the race detector
	go test $(TESTFLAGS) -race -timeout 30m $(ARGS) ./...

test-peers: test-tools ## Test against a real llama.cpp server, and with npm's openai client
	@command -v llama-server >/dev/null || [ -x "$(LLAMA_DIR)/bin/llama-server" ] || { \
		command -v micromamba >/dev/null || { \
			echo "Put llama.cpp's llama-server on PATH, or install micromamba so that make can fetch it." >&2; exit 1; }; \
		echo "Installing llama.cpp from conda-forge into .cache/llama.cpp (about 1 GB)."; \
		micromamba create --yes --quiet --prefix "$(LLAMA_DIR)" --override-channels --channel conda-forge '$(LLAMA_CPP)'; }
	PATH="$$PATH:$(LLAMA_DIR)/bin" go test $(TESTFLAGS) -tags peers -run '^Test(LlamaCpp|OpenAIClient)' $(ARGS) ./internal/e2e/...

test-dist: test-tools ## Check the archives of PLATFORMS; chat with this machine's, and after a `go install`
	GLASSBOX_TEST_PLATFORMS="$(PLATFORMS)" go test $(TESTFLAGS) -timeout 60m -tags dist -run '^TestDist' $(ARGS) ./internal/e2e

chaos: ## Break two processes and their Postgres under load, and check that nothing was lost; takes SEED and FAULTS
	go test $(CHAOSFLAGS) -run '^TestChaos$$' ./internal/e2e/chaos -args -seed $(SEED) -faults $(FAULTS)

chaos-mutants: ## Break Glassbox on purpose in several ways, and check that make chaos would catch each; takes SEED
	go test $(CHAOSFLAGS) -run '^TestMutants$$' ./internal/e2e/chaos -args -seed $(SEED)

walk: test-tools ## Check every page with axe, the keyboard and a screen reader; screenshots and speech go to .cache/walk
	GLASSBOX_TEST_SCREENSHOTS="$(CURDIR)/.cache/walk" go test -count=1 -v -timeout 60m -tags walk -run '^TestWalk' $(ARGS) ./internal/e2e

test-tools: ## Install Postgres, Chromium, nginx and the npm test tools, where missing
	@bash .ci/install-test-tools
	@$(MAKE) --no-print-directory --silent $(NPM_E2E)

bench: build ## Measure Glassbox beside a bare reverse proxy; takes ARGS
	go run ./internal/bench -glassbox ./glassbox $(ARGS)

first-schema: test-tools ## Remake the first schema's dump; only while that schema is unreleased
	GLASSBOX_TEST_WRITE_DUMP=1 go test -count=1 -run '^TestAnInstanceAtWorkIsBackedUp' ./internal/e2e

FUZZTIME ?= 30s
FUZZ_FOLDERS ?= ./internal ./views

fuzz: ## Fuzz each parser for FUZZTIME; an input that fails is saved under testdata, where make test runs it
	@grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' $(FUZZ_FOLDERS) | while IFS=': ' read -r file _ name; do \
		echo "$$name in $${file%/*}"; \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $(ARGS) "$${file%/*}" || exit 1; \
	done

vet: ## Run go vet
	go vet -tags chaos,dist,peers,walk ./...

lint: lint-go lint-js ## Run golangci-lint, ESLint and the JavaScript type check

lint-tools: $(GOLANGCI)

# Cached findings hold absolute paths. Shared by checkouts, they can name files that are gone, whose exemptions then go unread.
lint-go: lint-tools
	GOLANGCI_LINT_CACHE="$(CURDIR)/.cache/lint$(CURDIR)" $(GOLANGCI) run $(ARGS)

lint-js: $(NPM_STATIC)
	cd static && node_modules/.bin/eslint --max-warnings 0 js
	cd static && node_modules/.bin/tsc

assets: templ css vendor ## Rebuild the committed templ code, CSS and vendored libraries

templ:
	go tool templ generate

css: $(NPM_STATIC) ## Rebuild static/css/app.css alone
	@mkdir -p .cache
	@built=$$(mktemp .cache/css.XXXXXX) && trap 'rm -f "$$built"' EXIT && \
	BROWSERSLIST_IGNORE_OLD_DATA=1 static/node_modules/.bin/tailwindcss --config tailwind.config.js \
		--input static/css/source.css --output "$$built" --minify && \
	{ echo '/* Code generated by "make css" from source.css. DO NOT EDIT. */'; cat "$$built"; } > static/css/app.css

# $(call copy-library,npm package,file in its dist folder,name in static/vendor)
copy-library = cp static/node_modules/$(1)/dist/$(2) static/vendor/$(3).min.js && \
	cp static/node_modules/$(1)/LICENSE static/vendor/$(3).LICENSE.txt

vendor: $(NPM_STATIC)
	@rm -f static/vendor/*.js static/vendor/*.css static/vendor/*.woff2
	@$(call copy-library,htmx.org,htmx.min.js,htmx)
	@$(call copy-library,htmx-ext-sse,sse.min.js,htmx-sse)
	@$(call copy-library,idiomorph,idiomorph.min.js,idiomorph)
	@$(call copy-library,temml,temml.min.js,temml)
	@$(call copy-library,@mermaid-js/tiny,mermaid.tiny.js,mermaid)
	@cp static/node_modules/temml/dist/Temml-Local.css static/node_modules/temml/dist/Temml.woff2 static/vendor/

list-generated = find . -name node_modules -prune -o -name '.?*' -prune -o -type f \
	\( -name '*_templ.go' -o -path './static/vendor/*' -o -path ./static/css/app.css \) -exec cksum {} + | sort -k 3

check-generated: ## Rebuild the assets; fail if that changed any, or if go.mod is untidy
	@mkdir -p .cache && $(list-generated) > .cache/generated.before
	@$(MAKE) --no-print-directory assets
	@$(list-generated) | diff .cache/generated.before - || { \
		echo "These generated files were stale. They are rebuilt now: commit them." >&2; exit 1; }
	go mod tidy -diff

# conda-forge's build takes seconds to fetch, and our own takes minutes to make.
$(GOLANGCI):
	@echo "Installing golangci-lint $(GOLANGCI_VERSION) into .cache."
	{ command -v micromamba >/dev/null && micromamba create --yes --quiet --no-deps --prefix "$(GOLANGCI_DIR)" \
		--override-channels --channel conda-forge golangci-lint=$(GOLANGCI_VERSION); } || \
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)

%/node_modules/.package-lock.json: %/package-lock.json
	@command -v npm >/dev/null || { echo "This needs Node.js 20 or newer, with npm." >&2; exit 1; }
	@echo "Installing the npm packages pinned in $*/package-lock.json."
	cd $* && npm ci --ignore-scripts
