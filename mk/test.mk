# Tests; tests/run.py describes the three kinds. `make test ONLY='p2p/ ring' EXCEPT=flood` runs some.

# $(call containing,WORDS,FILES): the files whose path has one of the words in it.
containing = $(foreach file,$2,$(if $(strip $(foreach word,$1,$(findstring $(word),$(file)))),$(file)))
selected = $(filter-out $(call containing,$(EXCEPT),$1),$(if $(ONLY),$(call containing,$(ONLY),$1),$1))
UNIT_SOURCES := $(call selected,$(sort $(wildcard tests/unit/*/*.c)))
MPI_TEST_SOURCES := $(call selected,$(sort $(wildcard tests/mpi/*/*.c)))
TEST_SCRIPTS := $(call selected,$(sort $(wildcard tests/*/*.sh tests/*/*/*.sh)))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(UNIT_SOURCES) $(MPI_TEST_SOURCES))

# Other files may add archives and libraries that unit tests need.
UNIT_LIBS += $(LIBRARY_LIBS) $(call libs,cmocka hwloc numa)

.SECONDEXPANSION:
$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $$(UNIT_ARCHIVES) $(CORE_ARCHIVE) | $(BUILD)/found/cmocka
	$(call show,LD) $(LINK) $^ $(UNIT_LIBS) -o $@

$(call objects,$(UNIT_SOURCES)): OBJECT_FLAGS = -Itests/unit
$(call objects,$(UNIT_SOURCES)): | $(BUILD)/found/cmocka

# Tests are compiled lightly: their own speed does not matter.
$(BUILD)/obj/tests/mpi/%.o: tests/mpi/%.c | $(MPI_H)
	$(call show,CC) $(CC) -D_GNU_SOURCE -Itests/mpi -I$(BUILD)/include -std=gnu11 -pthread $(WARNINGS) \
	    $(CFLAGS) -O1 -MMD -MP -c $< -o $@

$(BUILD)/tests/mpi/%: $(BUILD)/obj/tests/mpi/%.o | $(BUILD)/lib/libmpi_abi.so
	$(call show,LD) $(LINK) $< -L$(BUILD)/lib -lmpi_abi -lm -Wl,--allow-shlib-undefined \
	    -Wl,--enable-new-dtags,-rpath,$(abspath $(BUILD)/lib) -o $@

.PHONY: test
test: all $(TEST_PROGRAMS) ## build and run the tests
	@$(PYTHON) tests/run.py $(BUILD) $(UNIT_SOURCES) $(MPI_TEST_SOURCES) $(TEST_SCRIPTS)
