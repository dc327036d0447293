# `make fuzz` runs each target for FUZZ_SECONDS. What it learns stays in build/fuzz/corpus.

FUZZ_SECONDS ?= 600
FUZZ_LIMIT ?= -max_total_time=$(FUZZ_SECONDS)
FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,fuzz-%,$(wildcard tests/fuzz/*.c))

build/fuzz/%.o: %.c Makefile
	@mkdir -p $(@D)
	@clang $(HOST_LANGUAGE) $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

build/fuzz/fuzz-%: build/fuzz/tests/fuzz/%.o $(LIBRARY:%.c=build/fuzz/%.o)
	@clang $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

$(FUZZ_TARGETS): fuzz-%: build/fuzz/fuzz-%
	@mkdir -p build/fuzz/corpus/$*
	@$< $(FUZZ_LIMIT) -timeout=10 -artifact_prefix=build/fuzz/ build/fuzz/corpus/$* \
		tests/fuzz/seeds/$* >$<.log 2>&1 || { tail -n 40 $<.log; exit 1; }
	@echo "$@: $$(tail -n 1 $<.log)"

.PHONY: fuzz $(FUZZ_TARGETS)

fuzz:
	@packaging/need.sh $(BUILD_PACKAGES) $(FUZZ_PACKAGES)
	$(SUBMAKE) $(FUZZ_TARGETS)
