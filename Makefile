export PATH := $(CURDIR)/node_modules/.bin:$(PATH)

BUN := node_modules/.bin/bun
DEPS := node_modules/.installed
# The live tier and the real forges have targets of their own.
SUITES := ./lib ./scripts ./tools $(filter-out ./fixtures/live/ ./fixtures/forges/,$(sort $(dir $(wildcard ./fixtures/*/*.test.ts))))
HEAVY = $(shell find $(SUITES) -name '*.heavy.test.ts')
# A scene mostly waits, so each core has room for two files of eight scenes.
JOBS = $(shell $(BUN) -p 'String(Math.min(2 * navigator.hardwareConcurrency, 12))')
TEST = $(BUN) test --parallel=$(JOBS) --no-isolate --max-concurrency=8 --timeout=60000 $(if $(RETRY),--retry=$(RETRY))
# The files that took longest last time start first.
TEST += --timings=.cache/timings.json --update-timings

# PREFIX and DESTDIR reach the installer through the environment. A PROJECT there is likely meant for another tool.
INSTALLER = sh install.sh $(if $(filter command line,$(origin PROJECT)),--project "$$PROJECT")

.DEFAULT_GOAL := help
.PHONY: help build install uninstall release reference stand-ins test test-heavy test-files test-herdr test-forges live-clis test-live soak bench bench-live replay crash lint format demo clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' $(MAKEFILE_LIST) | awk -F'|' '{ printf "  make %-12s %s\n", $$1, $$2 }'

$(DEPS): package.json package-lock.json
	@if command -v npm >/dev/null; then npm ci --no-audit --no-fund --loglevel=error; else bun install; fi
	@touch $@

build: $(DEPS) ## Compile each executable whose code has changed into its skill's folder
	@$(BUN) tools/build.ts

install: build ## Install drover, and the skills for your agent CLIs (takes PREFIX, DESTDIR or PROJECT)
	@$(INSTALLER)

uninstall: ## Remove what install added, given the same variables
	@$(INSTALLER) --uninstall

release: build ## Write an archive per platform, and checksums, to dist/ (takes PLATFORMS; needs npm and xz)
	@$(BUN) tools/release.ts $(PLATFORMS)

reference: $(DEPS) ## Write docs/commands.md from the command tables, and config.schema.json
	@$(BUN) tools/write-reference.ts

# The harness compiles what it lacks. Doing that first keeps parallel files from each compiling a copy.
stand-ins: $(DEPS)
	@$(BUN) fixtures/harness/programs.ts

test: build stand-ins ## Test on the Herdr simulator, with scripted agents (JOBS files at a time)
	$(TEST) --path-ignore-patterns='**/*.heavy.test.ts' $(SUITES)

test-heavy: build stand-ins ## Run the few tests that take much CPU, which make test leaves out
	$(TEST) $(HEAVY)

test-files: stand-ins ## Run the test files in FILES, after a quick build
	@test -n "$(FILES)" || { echo "Name the files: make test-files FILES=scripts/roster.test.ts" >&2; exit 1; }
	@$(BUN) tools/build.ts --quick
	$(TEST) $(FILES)

test-herdr: build stand-ins ## Run test and test-heavy on a private, real Herdr server (needs herdr on PATH)
	@command -v herdr >/dev/null || { echo "test-herdr needs herdr on PATH: https://herdr.dev" >&2; exit 1; }
	DROVER_TEST_HERDR=real $(TEST) $(SUITES)

test-forges: build stand-ins ## Test on the real gh, against a mock of GitHub, and on a real Gitea (needs apt-get and micromamba)
	@fixtures/forges/install.sh .cache/forges
	$(TEST) --max-concurrency=3 ./fixtures/forges

live-clis: $(DEPS)
	@$(BUN) fixtures/live/install.ts $(CLIS)

test-live: build live-clis ## Test the seven real CLIs, offline (CLIS=latest or KIND@VERSION; FILES; needs herdr, npm and Linux)
	@command -v herdr >/dev/null || { echo "test-live needs herdr on PATH: https://herdr.dev" >&2; exit 1; }
	fixtures/live/isolate.sh $(BUN) test $(or $(FILES),./fixtures/live)

soak: build live-clis ## Count lost prompts and answered dialogs under load, for Drover and for plain Herdr
	fixtures/live/isolate.sh $(BUN) fixtures/live/soak/main.ts $(SOAK)

bench: build ## Time the binaries beside plain Herdr (PARTS picks some; RUNS sets the runs)
	@$(BUN) bench/main.ts $(PARTS)

bench-live: build live-clis ## Time launches of real Claude Code and Codex (needs what test-live needs)
	@fixtures/live/isolate.sh $(BUN) bench/real-clis.ts

replay: build ## Run a project's last commits as a backlog, and say where the time went (REPLAY='CLONE --check COMMAND')
	@$(BUN) bench/replay/main.ts $(REPLAY)

crash: build ## Kill commands at 300 seeded moments and repeat them (SEED=n; DROVER_TEST_HERDR=real for real Herdr)
	$(BUN) fixtures/crash/main.ts $(SEED)

lint: $(DEPS) ## Run Biome and the type checker
	$(BUN) --bun node_modules/.bin/biome ci --error-on-warnings
	$(BUN) --bun node_modules/.bin/tsc

format: $(DEPS) ## Format the code
	$(BUN) --bun node_modules/.bin/biome check --write

demo: build ## Run a small backlog, with scripted workers, in under a minute
	@$(BUN) demo/main.ts

clean: ## Remove what the other targets made
	git clean -fdXq -- bin skills dist .cache
