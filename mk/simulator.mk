# The many-core simulator; docs/simulator.md describes it. The library is compiled a second time, with
# GCC's hooks at every access, and always with the same flags, so that its figures depend on no setting.

SIMULATOR_CC ?= gcc
SIMULATED := $(BUILD)/simulated
SIMULATOR_INCLUDES := -Ibench/simulator

SIMULATED_FLAGS := -O2 -g1 -fPIC -fno-plt -fvisibility=hidden -ffunction-sections -fdata-sections -DHEARTH_SIMULATED \
    -U_FORTIFY_SOURCE -fno-stack-protector $(addprefix -fno-builtin-,memcpy mempcpy memmove memset memcmp)
INSTRUMENTED = -fsanitize=thread -U__SANITIZE_THREAD__ -Wno-tsan
SIMULATED_LINK := -shared -Wl,-e,main,--gc-sections,-Bsymbolic

simulated = $(patsubst $(BUILD)/obj/%,$(BUILD)/obj/simulated/%,$1)
SIMULATED_OBJECTS := $(call simulated,$(CORE_OBJECTS) $(API_OBJECTS) $(call objects,bench/simulator/guest/profile.c))
$(call simulated,$(API_OBJECTS)): $(BUILD)/obj/simulated/src/api/%.o: $(BUILD)/gen/entries/%.inc
# Reduction kernels report to their seam instead.
$(call simulated,$(KERNEL_OBJECTS)): INSTRUMENTED = -O1 -ffp-contract=off

$(BUILD)/obj/simulated/%.o: %.c bench/simulator/guest/prelude.h | $(MPI_H)
	$(call show,CC) $(SIMULATOR_CC) $(filter-out -DNDEBUG,$(OWN_CPPFLAGS)) -DNDEBUG $(call cflags,hwloc) \
	    -std=gnu11 -fno-strict-aliasing -include bench/simulator/guest/prelude.h $(SIMULATOR_INCLUDES) \
	    $(SIMULATED_FLAGS) $(INSTRUMENTED) -MMD -MP -c $< -o $@

$(SIMULATED)/libmpi.a: $(SIMULATED_OBJECTS)
	$(call show,AR) rm -f $@ && $(AR) rcsT $@ $(abspath $^)

$(SIMULATED)/launcher: $(call simulated,$(call objects,bin/mpiexec.c bench/simulator/guest/launcher.c)) \
    $(LAUNCH_ARCHIVE) $(SIMULATED)/libmpi.a
	$(call show,LD) $(SIMULATOR_CC) $(SIMULATED_LINK) -Wl,--wrap=front_run,--wrap=machine_fetch $^ -o $@

HOST_SOURCES := $(wildcard $(addprefix bench/simulator/,model/*.c host/*.c libc/*.c))
$(SIMULATED)/host: $(HOST_SOURCES) $(wildcard bench/simulator/*/*.h) src/base/seams.h
	$(call show,CC) $(SIMULATOR_CC) -D_GNU_SOURCE -Isrc $(SIMULATOR_INCLUDES) -std=gnu11 $(WARNINGS) -O2 -g \
	    -flto -flto-partition=one -fno-strict-aliasing -fvisibility=hidden -rdynamic -pthread $(HOST_SOURCES) \
	    -Wl,--no-as-needed -lm -ldl -lgcc_s -o $@

# `cc OUTPUT ARGUMENT...` builds a program. GCC links its own sanitizer unless it compiles apart.
$(SIMULATED)/cc: bench/simulator/cc.bash mk/simulator.mk
	$(call show,GEN) sed -e 's|@CC@|$(SIMULATOR_CC)|' -e 's|@COMPILE@|$(SIMULATED_FLAGS) $(INSTRUMENTED)|' \
	    -e 's|@LINK@|$(SIMULATED_LINK)|' -e 's|@GUEST@|$(abspath bench/simulator/guest)|g' $< > $@ && chmod +x $@

$(SIMULATED)/workloads: $(wildcard bench/simulator/table/*.[ch]) $(SIMULATED)/cc $(SIMULATED)/libmpi.a
	$(call show,CC) $(SIMULATED)/cc $@ $(WARNINGS) $(filter %.c,$^)

.PHONY: simulator bench-simulated bench-steps test-simulated
simulator: $(addprefix $(SIMULATED)/,host launcher cc libmpi.a)
	@:

SIMULATED_CELLS = $(addprefix --on ,$(ON)) $(if $(filter-out undefined,$(origin PLACEMENT)),--placement='$(PLACEMENT)') $(ONLY)

bench-simulated: simulator $(SIMULATED)/workloads ## time collectives, halos and windows on simulated machines (ONLY=, ON=, BASELINE=)
	@$(PYTHON) -B bench/simulated.py $(BUILD) table $(addprefix --baseline ,$(BASELINE)) \
	    $(if $(COUNTS),--counts) $(if $(SITES),--sites $(SITES)) $(SIMULATED_CELLS)

bench-steps: simulator $(SIMULATED)/workloads ## look for steps in simulated times where a collective changes its method (ONLY=, ON=, FORMS=, LARGEST=, ALL_SIZES=)
	@$(PYTHON) -B bench/simulated.py $(BUILD) steps $(addprefix --largest ,$(LARGEST)) $(addprefix --form ,$(FORMS)) \
	    $(if $(ALL_SIZES),--all-sizes) $(SIMULATED_CELLS)

test-simulated: simulator $(SIMULATED)/workloads ## check counts of locks, doorbells and transfers at 64 simulated ranks
	@$(PYTHON) -B bench/simulated.py $(BUILD) gates bench/simulator/table/gates.txt

# The model is plain C, which the unit tests use.
MODEL_OBJECTS := $(call objects,$(wildcard bench/simulator/model/*.c))
UNIT_ARCHIVES += $(BUILD)/obj/libmodel.a
TIDY_FLAGS += $(SIMULATOR_INCLUDES) -Ibench/simulator/guest
$(MODEL_OBJECTS) $(call objects,$(wildcard tests/unit/simulator/*.c)): OWN_CPPFLAGS += $(SIMULATOR_INCLUDES)

$(BUILD)/obj/libmodel.a: $(MODEL_OBJECTS)
	$(call show,AR) rm -f $@ && $(AR) rcs $@ $^
