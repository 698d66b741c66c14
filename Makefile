# The whole build. docs/development.md describes the targets.
VERSION := 0.2.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)

PACKAGES := lua5.4 libcurl libcjson yaml-0.1 zlib libxxhash libmicrohttpd gnutls
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(if $(WERROR),-Werror)
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LANGUAGE := -std=c11 -D_GNU_SOURCE -DEBBTIDE_BUILD_VERSION=\"$(VERSION)\" -iquote engine \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
COMPILE := $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LINK := $(CC) $(CFLAGS) -Wl,--as-needed,-z,relro,-z,now $(LDFLAGS)
LIBS := $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lm

files = $(sort $(shell find $(1) -type f -name '$(2)' ! -name '.*' ! -name '*~' 2>/dev/null))
SOURCES := $(call files,engine,*.c)
PAGE_FILES := $(wildcard page/*.html page/*.css page/*.js)
EMBEDDED := $(sort $(filter-out lua/meta/%,$(call files,lua rules config,*)) $(PAGE_FILES))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded_files.o

SANITIZED := $(BUILD)/sanitized
SANITIZED_OBJECTS := $(OBJECTS:$(BUILD)/%=$(SANITIZED)/%)
UNIT_SOURCES := $(wildcard spec/unit/*_test.c)
FUZZ_SOURCES := $(wildcard spec/fuzz/*.c)
TEST_SOURCES := $(UNIT_SOURCES) $(FUZZ_SOURCES)
named = $(filter $(or $(T),%),$(patsubst $(1),%,$(filter $(1),$(TEST_SOURCES))))
FUZZ_TARGETS := $(call named,spec/fuzz/%_fuzz.c)
UNIT_TESTS := $(patsubst %,$(BUILD)/unit/%_test,$(call named,spec/unit/%_test.c)) \
	$(FUZZ_TARGETS:%=$(BUILD)/unit/%_seeds) $(if $(filter histories,$(or $(T),histories)),$(BUILD)/unit/many_histories)

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ := $(BUILD)/fuzz
FUZZERS := $(FUZZ_TARGETS:%=$(FUZZ)/%)
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ)/%.o,$(addprefix spec/fuzz/,fuzz.c objects.c run.c libfuzzer.c) \
	$(filter-out %/embedded.c,$(wildcard engine/base/*.c engine/cluster/selector*.c)))

# A second make sees the packages that the first has just installed.
AGAIN = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
RUN_TESTS := EBBTIDE=$(abspath $(BUILD)/ebbtide) python3 spec/run.py
RUN_BENCH := EBBTIDE=$(abspath $(BUILD)/ebbtide) PYTHONPATH=spec/e2e python3 contrib/bench

.DELETE_ON_ERROR:
.SECONDARY: $(TEST_SOURCES:%.c=$(SANITIZED)/%.o)
.PHONY: all packages install uninstall deb reference clean demo bench test test-programs test-unit test-lua test-e2e FORCE
.PHONY: fuzz fuzzers bench-packing screenshot

all: $(BUILD)/ebbtide

packages:
	@contrib/setup.sh --check build

# Each of these files changes only when its text does, and so rebuilds what a timestamp would not.
$(BUILD)/flags.txt: export TEXT = $(COMPILE) $(SANITIZE) $(LINK) $(LIBS)
$(BUILD)/sources.txt: export TEXT = $(SOURCES)
$(BUILD)/embedded.txt: export TEXT = $(EMBEDDED)
$(BUILD)/flags.txt $(BUILD)/sources.txt $(BUILD)/embedded.txt: FORCE | packages
	@mkdir -p $(@D)
	@echo "$$TEXT" | cmp -s - $@ || echo "$$TEXT" > $@

$(BUILD)/embedded_files.c: contrib/embed.sh $(EMBEDDED) $(BUILD)/embedded.txt
	@contrib/embed.sh $(EMBEDDED) > $@

define compile
@mkdir -p $(@D)
@echo "CC $@"
@$(COMPILE) $(1) -MMD -MP -c -o $@ $<
endef

define link
@mkdir -p $(@D)
@echo "LD $@"
@$(LINK) -o $@ $(filter %.o %.a,$^) $(1) $(LIBS)
endef

$(BUILD)/%.o: %.c $(BUILD)/flags.txt
	$(call compile)

$(SANITIZED)/%.o: %.c $(BUILD)/flags.txt
	$(call compile,$(SANITIZE))

$(BUILD)/embedded_files.o $(SANITIZED)/embedded_files.o: $(BUILD)/embedded_files.c $(BUILD)/flags.txt
	$(call compile)

$(BUILD)/ebbtide: $(OBJECTS) $(BUILD)/sources.txt
	$(call link)

$(SANITIZED)/ebbtide: $(SANITIZED_OBJECTS) $(BUILD)/sources.txt
	$(call link,$(SANITIZE))

$(SANITIZED)/libebbtide.a: $(SANITIZED_OBJECTS) $(BUILD)/sources.txt
	@rm -f $@
	@$(AR) qcs $@ $(SANITIZED_OBJECTS)

$(BUILD)/unit/%: $(SANITIZED)/spec/unit/%.o $(SANITIZED)/libebbtide.a
	$(call link,$(SANITIZE) -lcmocka)

# Without the sanitizers it plays ten times as many.
$(BUILD)/unit/many_histories: $(BUILD)/spec/unit/histories_test.o $(filter-out %/main.o,$(OBJECTS))
	$(call link,-lcmocka)

$(BUILD)/unit/%_seeds: $(addprefix $(SANITIZED)/spec/fuzz/,%_fuzz.o fuzz.o objects.o run.o replay.o) \
	$(SANITIZED)/libebbtide.a
	$(call link,$(SANITIZE) -lcmocka)

# Unlike GCC, clang does not tell the code that it is sanitized.
$(FUZZ)/%.o: COMPILE := $(FUZZ_CC) $(LANGUAGE) $(WARNINGS) -g -D__SANITIZE_ADDRESS__
$(FUZZ)/%.o: %.c $(BUILD)/flags.txt
	$(call compile,$(SANITIZE) -fsanitize=fuzzer-no-link)

$(FUZZERS): LINK := $(FUZZ_CC)
$(FUZZERS): $(FUZZ)/%: $(FUZZ)/spec/fuzz/%_fuzz.o $(FUZZ_OBJECTS)
	$(call link,$(SANITIZE) -fsanitize=fuzzer)

BIN = $(DESTDIR)$(PREFIX)/bin
SHARE = $(DESTDIR)$(PREFIX)/share
ZSH_FOLDER ?= site-functions
MANUAL := README.md CHANGELOG.md $(wildcard docs/*.md docs/*.png contrib/demo/*.yaml)
# kubectl finds a plugin by the first name, and its completion by the second.
LINKS := kubectl-ebbtide kubectl_complete-ebbtide

install: $(BUILD)/ebbtide
	install -D -m 755 $< "$(BIN)/ebbtide"
	for link in $(LINKS); do ln -sf ebbtide "$(BIN)/$$link" || exit; done
	install -D -m 644 /dev/null "$(SHARE)/man/man1/ebbtide.1"
	$< __man > "$(SHARE)/man/man1/ebbtide.1"
	for link in $(LINKS); do ln -sf ebbtide.1 "$(SHARE)/man/man1/$$link.1" || exit; done
	install -D -m 644 contrib/completions/ebbtide.bash "$(SHARE)/bash-completion/completions/ebbtide"
	install -D -m 644 contrib/completions/ebbtide.zsh "$(SHARE)/zsh/$(ZSH_FOLDER)/_ebbtide"
	install -D -m 644 contrib/completions/ebbtide.fish "$(SHARE)/fish/vendor_completions.d/ebbtide.fish"
	@for page in $(MANUAL); do install -D -m 644 $$page "$(SHARE)/doc/ebbtide/$$page" || exit; done

uninstall:
	rm -f $(foreach name,ebbtide $(LINKS),"$(BIN)/$(name)" "$(SHARE)/man/man1/$(name).1")
	rm -f "$(SHARE)/bash-completion/completions/ebbtide" "$(SHARE)/zsh/$(ZSH_FOLDER)/_ebbtide"
	rm -f "$(SHARE)/fish/vendor_completions.d/ebbtide.fish"
	rm -rf "$(SHARE)/doc/ebbtide"

deb: $(BUILD)/ebbtide
	@rm -rf "$(BUILD)/deb-root"
	@$(MAKE) --silent --old-file=$< install DESTDIR="$(BUILD)/deb-root" PREFIX=/usr ZSH_FOLDER=vendor-completions
	@contrib/debian/package.sh "$(BUILD)/deb-root" $(VERSION) "$(BUILD)"

reference: $(BUILD)/ebbtide
	$< definitions lua | python3 contrib/reference.py docs/lua-api.md

screenshot: $(BUILD)/ebbtide
	EBBTIDE=$(abspath $<) PYTHONPATH=spec/e2e python3 contrib/screenshot.py docs/report.png

clean:
	rm -rf $(BUILD)

demo:
	@contrib/setup.sh build
	@$(MAKE) $(AGAIN) all
	$(BUILD)/ebbtide plan --policy contrib/demo/policy.yaml --snapshot contrib/demo/snapshot.yaml

test:
	@contrib/setup.sh build test
	@$(MAKE) $(AGAIN) test-programs
	@$(RUN_TESTS) --unit $(UNIT_TESTS) --lua $(BUILD)/ebbtide $(SANITIZED)/ebbtide --e2e

test-programs: $(BUILD)/ebbtide $(SANITIZED)/ebbtide $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@$(RUN_TESTS) --unit $^

test-lua: $(BUILD)/ebbtide $(SANITIZED)/ebbtide
	@$(RUN_TESTS) --lua $^

test-e2e: $(BUILD)/ebbtide
	@$(RUN_TESTS) --e2e $(T)

fuzz:
	$(if $(FUZZ_TARGETS),,$(error spec/fuzz has no target "$(T)"))
	@contrib/setup.sh build fuzz
	@$(MAKE) $(AGAIN) fuzzers
	@for name in $(FUZZ_TARGETS); do \
		echo "Fuzzing $$name for $(FUZZ_SECONDS) s" && mkdir -p $(FUZZ)/corpus/$$name && \
		$(FUZZ)/$$name -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 \
			$$(test ! -f spec/fuzz/$$name.dict || echo -dict=spec/fuzz/$$name.dict) \
			-artifact_prefix=$(FUZZ)/$$name- $(FUZZ)/corpus/$$name || exit; \
	done

fuzzers: $(FUZZERS)

bench:
	@contrib/setup.sh build test
	@$(MAKE) $(AGAIN) all
	@$(RUN_BENCH)/wire.py $(PODS)
	@$(RUN_BENCH)/scaling.py
	@$(RUN_BENCH)/page.py
	@$(RUN_BENCH)/week.py
	@$(RUN_BENCH)/packing.py $(if $(PODS),--pods $(lastword $(PODS)))

bench-packing: $(BUILD)/ebbtide
	@$(RUN_BENCH)/packing.py $(if $(T),--only $(T)) $(if $(PODS),--pods $(lastword $(PODS)))

LINTERS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ebbtide/linters/bin
PAGE_LINTERS := $(LINTERS:%/linters/bin=%/page-linters)
C_FILES := $(call files,engine spec,*.[ch])
LUA_FILES := $(filter-out lua/meta/ebbtide.lua,$(call files,lua rules contrib spec,*.lua))
SHELL_FILES := .ci/run contrib/completions/ebbtide.bash $(call files,contrib spec,*.sh)
TIDY := $(addprefix tidy/,$(SOURCES) $(TEST_SOURCES))
LINTS := lint-c lint-layers lint-lua lint-lua-types lint-page lint-python lint-shell
.PHONY: lint format $(LINTS) $(TIDY)

lint:
	@contrib/setup.sh build lint
	@$(MAKE) $(AGAIN) --keep-going --output-sync $(LINTS) $(TIDY)

lint-c:
	@clang-format --dry-run --Werror $(C_FILES)

$(TIDY): tidy/%:
	@findings=$$(clang-tidy --quiet $* -- $(LANGUAGE) 2>&1) || { echo "$$findings"; exit 1; }

lint-layers: $(SOURCES:%.c=$(BUILD)/%.o)
	@python3 contrib/check_layers.py engine
	@python3 contrib/check_circles.py $^

lint-lua:
	@luacheck --quiet $(LUA_FILES)
	@$(LINTERS)/stylua --check $(LUA_FILES)

lint-lua-types: $(BUILD)/ebbtide
	@$< definitions lua | sed '/^-- The library/,$$d' > lua/meta/ebbtide.lua
	@$(LINTERS)/lua-language-server --check=. --checklevel=Warning \
		--logpath=$(abspath $(BUILD))/luals/log --metapath=$(abspath $(BUILD))/luals/meta

lint-page:
	@cd page && $(PAGE_LINTERS)/bin/biome check --error-on-warnings
	@CONDA_PREFIX="$(PAGE_LINTERS)" PATH="$(PAGE_LINTERS)/bin:$$PATH" tsc --project page
	@tidy -quiet -errors --drop-empty-elements no page/page.html

lint-python:
	@$(LINTERS)/ruff check --quiet .
	@$(LINTERS)/ruff format --quiet --diff .
	@mypy --no-error-summary --cache-dir=$(BUILD)/mypy $(call files,contrib,*.py)

lint-shell:
	@shellcheck $(SHELL_FILES)

format:
	@contrib/setup.sh lint
	@clang-format -i $(C_FILES)
	@$(LINTERS)/stylua $(LUA_FILES)
	@cd page && $(PAGE_LINTERS)/bin/biome check --write
	@$(LINTERS)/ruff check --quiet --select I --fix .
	@$(LINTERS)/ruff format --quiet .

-include $(OBJECTS:.o=.d) $(SANITIZED_OBJECTS:.o=.d) $(TEST_SOURCES:%.c=$(SANITIZED)/%.d)
-include $(BUILD)/spec/unit/histories_test.d $(FUZZ_OBJECTS:.o=.d) $(FUZZ_SOURCES:%.c=$(FUZZ)/%.d)
