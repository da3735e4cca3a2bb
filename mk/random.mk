# Random programs that check themselves against a model: see docs/testing.md.

MINUTES ?= 30
RANDOM_PROGRAMS := $(BUILD)/tests/random/programs
RANDOM_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(wildcard tests/random/*.c)))

$(RANDOM_OBJECTS): $(BUILD)/obj/%.o: %.c | $(MPI_H)
	$(call show,CC) $(CC) -D_GNU_SOURCE -I$(BUILD)/include -std=gnu11 -pthread $(WARNINGS) \
	    $(CFLAGS) -MMD -MP -c $< -o $@

$(RANDOM_PROGRAMS): $(RANDOM_OBJECTS) | $(BUILD)/lib/libmpi_abi.so
	$(call show,LD) $(LINK) $^ -L$(BUILD)/lib -lmpi_abi -Wl,--allow-shlib-undefined \
	    -Wl,--enable-new-dtags,-rpath,$(abspath $(BUILD)/lib) -o $@

.SECONDEXPANSION:
test: $$(if $$(call selected,tests/random/quick.sh),$(RANDOM_PROGRAMS))

.PHONY: test-random
test-random: all $(RANDOM_PROGRAMS) ## run random programs for MINUTES (30), from SEED if given
	@$(PYTHON) tests/random/drive.py $(BUILD) --minutes $(MINUTES) $(if $(SEED),--seed $(SEED))
