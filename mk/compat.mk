# The drop-in libraries, under lib/hearth/. `make DROP_IN=no` leaves them out.

FOREIGN_ABIS := mpich openmpi
DROP_IN_LIB := $(BUILD)/lib/hearth
DROP_IN_GEN := $(BUILD)/gen/compat
DROP_IN_OBJ := $(BUILD)/obj/compat
OBJCOPY ?= objcopy

# Loaded into every process and linked to nothing, so it takes none of the user's flags.
$(DROP_IN_LIB)/libredirect.so: $(wildcard src/compat/redirect/*)
	$(call show,CC) $(CC) -D_GNU_SOURCE -Isrc $(OWN_CFLAGS) -O1 -ffreestanding -fno-stack-protector \
	    -shared -nostdlib -Wl,-z,defs,-z,noseparate-code,-z,norelro $(filter %.c,$^) -o $@

# A generated file keeps its time unless its text changes; the stamp notes when that was checked.

DROP_IN_GENERATOR := $(wildcard tools/generator/compat/*.*) $(HEADER_GENERATOR) $(FOREIGN_ABIS:%=include/%.h.in) \
    tools/generator/entries.py tools/generator/files.py
DROP_IN_GLUE := $(DROP_IN_GEN)/glue.c $(DROP_IN_GEN)/hot_glue.c
DROP_IN_GENERATED := $(DROP_IN_GLUE) $(foreach abi,$(FOREIGN_ABIS), \
    $(addprefix $(DROP_IN_GEN)/$(abi)/,foreign_abi.h predefined.c mpi.h modules.c))

$(DROP_IN_GEN)/stamp: $(DROP_IN_GENERATOR) $(API_SOURCES) $(wildcard src/compat/*.c) | $(LIBRARY_FOUND)
	@$(GENERATE).compat $(@D) && touch $@

$(DROP_IN_GENERATED): $(DROP_IN_GEN)/stamp ;

# The standard ABI's entry points, as already compiled, without their exported names.
# objcopy needs machine code, also where a packager asks for link-time optimisation.
TO_MACHINE_CODE = $(if $(filter -flto%,$(CFLAGS)),$(filter -flto% -O%,$(CFLAGS)) -fPIC \
    $(if $(findstring clang,$(shell $(CC) --version)),,-flinker-output=nolto-rel))

$(DROP_IN_OBJ)/entries.o: $(API_OBJECTS)
	$(call show,LD) $(CC) -r -nostdlib $(TO_MACHINE_CODE) $^ -o $@ && $(OBJCOPY) -w -N 'MPI_*' -N 'PMPI_*' $@

# Thousands of tiny functions: compiled for size and with line numbers only, they build in seconds.
THIN_FLAGS = -Os $(if $(filter -g%,$(CFLAGS)),-g1)
%/hot_glue.o %/handles.o: THIN_FLAGS :=

# mpi_f08 has the predefined callbacks of mpif.h as procedures of a module.
F08_CALLBACKS := $(foreach name,conversion_fn_null conversion_fn_null_c $(foreach kind,comm type win, \
    $(kind)_dup_fn $(kind)_null_copy_fn $(kind)_null_delete_fn), \
    -Wl,--defsym=__mpi_f08_callbacks_MOD_mpi_$(name)=mpi_$(name)_)

# MPICH 4.0's names for two procedures whose large forms have other arguments
mpich_F08_NAMES := $(foreach prefix,mpi pmpir,$(foreach name,contents envelope, \
    -Wl,--defsym=$(prefix)_type_get_$(name)_f08_large_=mpi_type_get_$(name)_c_f08_))

# mk/fortran.mk is read after this file, so its lists are expanded in a second pass.
.SECONDEXPANSION:
fortran_objects = $(patsubst %.c,$(DROP_IN_OBJ)/$1-fortran/%.o,$(FORTRAN_C_SOURCES) $(DROP_IN_GEN)/$1/modules.c \
    $(if $(filter mpich,$1),$(FORTRAN_SECTION_SOURCES) src/fortran/descriptors/gfortran.c \
    src/compat/fortran/mpich.c))
fortran_flags = -I$(DROP_IN_GEN)/$1 -DFORTRAN_DIALECT='"compat/fortran/$1.h"'

# $(call foreign_abi,ABI,C LIBRARY,FORTRAN LIBRARY)
define foreign_abi
$1_objects := $(patsubst %.c,$(DROP_IN_OBJ)/$1/%.o,$(wildcard src/compat/*.c src/compat/$1/*.c) \
    $(DROP_IN_GLUE) $(DROP_IN_GEN)/$1/predefined.c)

$(DROP_IN_OBJ)/$1/%.o: %.c $(DROP_IN_GEN)/$1/foreign_abi.h | $(MPI_H)
	$$(call show,CC) $$(COMPILE) -Isrc/compat/$1 -I$(DROP_IN_GEN)/$1 $$(THIN_FLAGS) -c $$< -o $$@

$(DROP_IN_LIB)/$1/$2: $(CORE_OBJECTS) $(DROP_IN_OBJ)/entries.o $$($1_objects)
	$$(call show,LD) $$(LINK) $$(SHARED_LIBRARY_FLAGS) $$^ $$(LIBRARY_LIBS) -o $$@

$(DROP_IN_OBJ)/$1-fortran/%.o: OWN_CPPFLAGS := $(call fortran_flags,$1) $(OWN_CPPFLAGS)
$(DROP_IN_OBJ)/$1-fortran/%.o: %.c $(DROP_IN_GEN)/$1/mpi.h $(BUILD)/gen/fortran/plain.h
	$$(call show,CC) $$(COMPILE) $$(THIN_FLAGS) -c $$< -o $$@

$(DROP_IN_LIB)/$1/$3: $$$$(call fortran_objects,$1) | $(DROP_IN_LIB)/$1/$2
	$$(call show,LD) $$(LINK) $$(SHARED_LIBRARY_FLAGS) $(F08_CALLBACKS) $($1_F08_NAMES) $$^ \
	    -Wl,--enable-new-dtags,-rpath,'$$$$ORIGIN' $(DROP_IN_LIB)/$1/$2 -o $$@

DROP_IN_PRODUCTS += $(DROP_IN_LIB)/$1/$2 $(DROP_IN_LIB)/$1/$3
endef

# $(call other_names,ABI,LIBRARY,NAME...): the loader sees that they are all one file.
define other_names
$(addprefix $(DROP_IN_LIB)/$1/,$3): | $(DROP_IN_LIB)/$1/$2
	@ln -sf $2 $$@

DROP_IN_PRODUCTS += $(addprefix $(DROP_IN_LIB)/$1/,$3)
endef

$(eval $(call foreign_abi,mpich,libmpi.so.12,libmpifort.so.12))
$(eval $(call other_names,mpich,libmpi.so.12,libmpich.so.12))
$(eval $(call other_names,mpich,libmpifort.so.12,libmpichfort.so.12))
$(eval $(call foreign_abi,openmpi,libmpi.so.40,libmpi_mpifh.so.40))
$(eval $(call other_names,openmpi,libmpi.so.40,libmpi_cxx.so.40))
$(eval $(call other_names,openmpi,libmpi_mpifh.so.40,libmpi_usempi.so.40 \
    libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40))

# src/compat/redirect/bare.h makes system calls itself. `make deps` may be about to install the compiler.
ARCHITECTURE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))

ifneq ($(DROP_IN),no)
ifneq ($(filter x86_64 aarch64,$(ARCHITECTURE)),)
HAVE_DROP_IN := yes
PRODUCTS += $(DROP_IN_LIB)/libredirect.so $(DROP_IN_PRODUCTS)
else
all: no-drop-in
endif
endif

.PHONY: no-drop-in
no-drop-in:
	@echo "The drop-in libraries are left out: they know x86_64 and aarch64, and this is $(ARCHITECTURE)." \
	    "Programs that were built for another MPI must be built again with Hearth's wrappers."

# Tests, beyond those that `make test` finds

.PHONY: test-drop-in test-prebuilt test-libraries
test-drop-in: all ## run the MPI tests as programs built for MPICH and for Open MPI
	@tests/compat/own-tests $(BUILD) $(MPI_TEST_SOURCES)

test-prebuilt: all ## run prebuilt applications on Hearth and on their own MPI (ONLY='lammps conda')
	@PYTHONDONTWRITEBYTECODE=1 $(PYTHON) tests/compat/packages/run.py $(BUILD) $(ONLY)

test-libraries: all ## build programs against Debian's FFTW, HDF5, ScaLAPACK and Boost.MPI, and run them
	@tests/libraries/try.bash $(BUILD)

# The linter sees the shared sources as MPICH's.
tidy_abi = $(if $(findstring openmpi,$1),openmpi,mpich)
TIDY_NEEDS += $(DROP_IN_GENERATED)
$(BUILD)/tidy/src/compat/%: TIDY_FLAGS += -Isrc/compat/$(call tidy_abi,$@) -iquote $(DROP_IN_GEN)/$(call tidy_abi,$@)
$(BUILD)/tidy/src/compat/fortran/% $(BUILD)/tidy/tests/compat/%: OWN_CPPFLAGS := \
    $(call fortran_flags,mpich) $(OWN_CPPFLAGS)
