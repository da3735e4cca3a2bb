# The parsers under libFuzzer, ASan and UBSan; see tests/fuzz/harness.h.
# `make test-fuzz SECONDS=600 ONLY=rank_file` runs one for longer.

SECONDS := 2
FUZZ_CC ?= clang
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZERS := $(patsubst tests/fuzz/seeds/%,$(BUILD)/fuzz/%,$(sort $(wildcard tests/fuzz/seeds/*)))

# Nothing that starts a process or opens a socket is among these.
FUZZED_SOURCES := $(call sources_in,base topo launch/options launch/place tool/profile) \
    $(addprefix src/,launch/hosts.c launch/output_name.c launch/suppressions.c launch/text.c launch/text_file.c \
    observe/finding.c tool/symbols/demangle.c tool/sweep/parse.c tool/sweep/metric.c runtime/port.c topo/limits.c)
fuzz_objects = $(patsubst %.c,$(BUILD)/obj/fuzz/%.o,$1)

.PHONY: test-fuzz fuzz-tools
fuzz-tools:
	@test -f "$$($(FUZZ_CC) -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer-$$(uname -m).a" || \
	    tools/install-packages --apt clang libclang-rt-dev llvm --dnf clang compiler-rt llvm

$(call fuzz_objects,$(FUZZED_SOURCES)): OBJECT_FLAGS = -include tests/fuzz/mocks.h $(call cflags,hwloc)
# Tracing the comparisons in these inner loops would take most of the time, and teach nothing.
$(call fuzz_objects,src/base/suggest.c src/topo/id_set.c src/topo/machine.c): \
    OBJECT_FLAGS += -fno-sanitize-coverage=trace-cmp

.SECONDEXPANSION:
$(BUILD)/obj/fuzz/%.o: %.c | fuzz-tools $(MPI_H) $(BUILD)/found/jansson $$(PAGES)
	$(call show,CC) $(FUZZ_CC) $(OWN_CPPFLAGS) -UNDEBUG $(OWN_CFLAGS) $(FUZZ_FLAGS) \
	    -fsanitize=fuzzer-no-link $(OBJECT_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/fuzz/parsers.a: $(call fuzz_objects,$(FUZZED_SOURCES) $(wildcard tests/fuzz/harness*.c))
	$(call show,AR) rm -f $@ && $(AR) rcs $@ $^

$(FUZZERS): $(BUILD)/fuzz/%: $(call fuzz_objects,tests/fuzz/%.c) $(BUILD)/obj/fuzz/parsers.a
	$(call show,LD) $(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $^ $(call libs,jansson) -o $@

test-fuzz: $$(call selected,$(FUZZERS)) ## fuzz each parser for SECONDS
	@$(PYTHON) tests/fuzz/run.py $(SECONDS) $^
