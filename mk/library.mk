# mpi.h, the core, and libmpi_abi.so.1.

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
# GCC 8 finds fields missing where a designated initializer has a compound literal.
WARNINGS += $(if $(filter 8 8.%,$(shell $(CC) -dumpversion 2>/dev/null)),-Wno-missing-field-initializers)
# `make ASSERTS=1` also checks the library's own invariants.
OWN_CPPFLAGS := -D_GNU_SOURCE $(if $(ASSERTS),,-DNDEBUG) -Isrc -I$(BUILD)/include -I$(BUILD)/gen
OWN_CFLAGS := -std=gnu11 -pthread -fPIC -fvisibility=hidden -fno-strict-aliasing $(WARNINGS)
# On x86 GCC would clear a struct of over 80 bytes with a string instruction, which starts slowly.
CLEAR_BY_VECTORS := -mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign
TUNING := $(shell $(CC) $(CLEAR_BY_VECTORS) -E -x c /dev/null >/dev/null 2>&1 && echo $(CLEAR_BY_VECTORS))
COMPILE = $(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(OWN_CFLAGS) $(TUNING) $(CFLAGS) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
sources_in = $(sort $(wildcard $(foreach folder,$1,src/$(folder)/*.c src/$(folder)/*/*.c)))

CORE_OBJECTS := $(call objects,$(call sources_in,base queues topo shm observe wait copy datatype object p2p coll comm \
    rma io check runtime))
API_SOURCES := $(call sources_in,api)
API_OBJECTS := $(call objects,$(API_SOURCES))
API_TABLE := $(wildcard tools/api/*.txt) tools/generator/table.py
GENERATE = PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m tools.generator

MPI_H := $(BUILD)/include/mpi.h
LIBMPI := $(BUILD)/lib/libmpi_abi.so.1
# Programs and unit tests take only the parts of the core that they use.
CORE_ARCHIVE := $(BUILD)/obj/libcore.a
LIBRARY_FOUND := $(addprefix $(BUILD)/found/,python hwloc numa liburing valgrind)
# What the library is linked with. Each shared library here slows the start of every rank.
LIBRARY_LIBS = -Wl,--as-needed -lm -ldl -static-libgcc

PRODUCTS += $(MPI_H) $(BUILD)/include/mpi-ext.h $(LIBMPI) $(BUILD)/lib/libmpi_abi.so

# Generated files are replaced only when they change, so that editing the table rebuilds little.
replace_if_changed = > $@.new && { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }

HEADER_GENERATOR := $(addprefix include/,mpi.h.in standard.h.in removed.h.in) src/base/version.h $(API_TABLE) \
    tools/generator/header.py

$(MPI_H): $(HEADER_GENERATOR) | $(LIBRARY_FOUND)
	@mkdir -p $(@D); $(GENERATE).header $(replace_if_changed)

$(addprefix $(BUILD)/include/,mpi-ext.h mpif-ext.h): $(BUILD)/%: %
	@mkdir -p $(@D); cp $< $@

$(BUILD)/gen/entries/%.inc: src/api/%.c $(API_TABLE) tools/generator/entries.py tools/generator/instrumented.py \
    tools/generator/checks.py tools/generator/profiling.py tools/generator/watching.py | $(LIBRARY_FOUND)
	@mkdir -p $(@D); $(GENERATE).entries $< $(replace_if_changed)

ENTRIES := $(patsubst src/api/%.c,$(BUILD)/gen/entries/%.inc,$(API_SOURCES))
$(API_OBJECTS): $(BUILD)/obj/src/api/%.o: $(BUILD)/gen/entries/%.inc

# Some objects have flags of their own, which win over CFLAGS. FINAL_CFLAGS wins over those.
$(BUILD)/obj/%.o: %.c | $(MPI_H)
	$(call show,CC) $(COMPILE) $(OBJECT_FLAGS) $(FINAL_CFLAGS) -c $< -o $@

# The linker's stubs would be two more pages to miss in the TLB after each yield.
$(BUILD)/obj/src/wait/wait.o: OBJECT_FLAGS := -fno-plt

$(CORE_ARCHIVE): $(CORE_OBJECTS)
	$(call show,AR) rm -f $@ && $(AR) rcs $@ $^

# The library stays loaded because threads that outlive a dlclose still run its destructors.
SHARED_LIBRARY_FLAGS = -shared -Wl,-soname,$(@F) -Wl,-z,nodelete -Wl,-O1

$(LIBMPI): $(API_OBJECTS) $(CORE_OBJECTS) $(call objects,src/compat/standard/inlines.c) src/api/exports.map
	$(call show,LD) $(LINK) $(SHARED_LIBRARY_FLAGS) -Wl,--version-script=src/api/exports.map \
	    $(filter %.o,$^) $(LIBRARY_LIBS) -o $@

$(BUILD)/lib/libmpi_abi.so: | $(LIBMPI)
	@ln -sf libmpi_abi.so.1 $@
