# The Fortran bindings: mpif.h, the modules, libhearth_fortran.so.1 and mpifort. `make FC=` skips them.

APT_PACKAGES += gfortran
DNF_PACKAGES += gcc-gfortran

ifeq ($(origin FC),default)
FC := gfortran
endif
FFLAGS ?= -O2 -g

# Generated sources

FORTRAN_GEN := $(BUILD)/gen/fortran
FORTRAN_GENERATOR := $(wildcard tools/generator/fortran/*.py tools/generator/compat/*.txt) $(HEADER_GENERATOR) \
    $(addprefix tools/generator/,watching.py files.py compat/facts.py)
FORTRAN_INCLUDES := constants.inc handle_types.inc handle_comparisons.inc mpi.inc mpi_f08.inc

$(FORTRAN_GEN)/stamp: $(FORTRAN_GENERATOR) | $(LIBRARY_FOUND)
	@$(GENERATE).fortran $(@D) standard && touch $@

$(addprefix $(FORTRAN_GEN)/,mpif.h plain.h plain.c sections.c $(FORTRAN_INCLUDES)): $(FORTRAN_GEN)/stamp ;

# The C part, which needs no Fortran compiler. A foreign ABI compiles it again with its own dialect.

FORTRAN_C_SOURCES := $(sort $(wildcard src/fortran/*.c)) $(FORTRAN_GEN)/plain.c
FORTRAN_SECTION_SOURCES := $(sort $(wildcard src/fortran/sections/*.c)) $(FORTRAN_GEN)/sections.c
FORTRAN_C_OBJECTS := $(call objects,$(patsubst $(BUILD)/%,%,$(FORTRAN_C_SOURCES) \
    $(FORTRAN_SECTION_SOURCES) src/fortran/standard/sentinels.c))

$(BUILD)/obj/gen/fortran/%.o: $(FORTRAN_GEN)/%.c $(FORTRAN_GEN)/plain.h | $(MPI_H)
	$(call show,CC) $(COMPILE) -c $< -o $@

# The part that belongs to one compiler

FORTRAN_NAME := $(notdir $(firstword $(FC)))
FORTRAN_OBJ := $(BUILD)/obj/fortran/$(or $(FORTRAN_NAME),none)
FORTRAN_MODULES := hearth_mpi_shared mpi mpi_f08 mpi_ext mpi_f08_ext
FORTRAN_VERSION := $(if $(FC),$(shell $(FC) --version 2>/dev/null))
IS_GFORTRAN := $(findstring GNU Fortran,$(FORTRAN_VERSION))
FORTRAN_OBJECTS := $(addprefix $(FORTRAN_OBJ)/,$(FORTRAN_MODULES:=.o) \
    $(if $(IS_GFORTRAN),gfortran.o,describe.o portable.o))

# make 4.2 runs `command` in a shell only if the line has a shell's syntax.
FORTRAN_PROGRAM = $(shell command -v $(firstword $(FC)) 2>/dev/null)

# Some compilers can say where their ISO_Fortran_binding.h is; others keep it near their program.
FORTRAN_BINDING_H ?= $(firstword $(wildcard $(addsuffix /ISO_Fortran_binding.h, \
    $(addprefix $(dir $(realpath $(FORTRAN_PROGRAM)))../,include/flang opt/compiler/include include) \
    $(filter /%,$(shell $(FC) -print-file-name=include 2>/dev/null)))))

# flang 19 compiles procedures with assumed-rank arguments only on request.
ALLOW_ASSUMED_RANK := $(if $(findstring flang-new version 19.,$(FORTRAN_VERSION)),-mmlir -allow-assumed-rank)

# Older ones crash on the modules.
OLD_FLANG := $(if $(findstring flang-new,$(FORTRAN_VERSION)),$(filter 15.% 16.% 17.% 18.%,$(FORTRAN_VERSION)))
refuse_old_flang = $(if $(OLD_FLANG),$(error $(FC) cannot compile MPI's modules; use flang 19 or later))

# Compilers disagree on the flag that places a module file, but all write it where they run.
# $(call compile_fortran,FOLDER OF GENERATED FILES) is a recipe.
compile_fortran = $(refuse_old_flang)$(call show,FC) cd $(@D) && $(FC) $(FFLAGS) $(ALLOW_ASSUMED_RANK) -fPIC \
    -I$(abspath $1) -I$(abspath include) -c $(abspath $<) -o $(@F)

# Made anew when FC changes, and with it all that names the compiler or comes from it.
FORTRAN_CHOICE := $(BUILD)/obj/fortran/chosen-$(FORTRAN_NAME)
$(FORTRAN_CHOICE):
	@mkdir -p $(@D); rm -f $(@D)/chosen-*; touch $@
.PHONY: $(if $(wildcard $(FORTRAN_CHOICE)),,$(FORTRAN_CHOICE))

# $(call fortran_modules,FOLDER OF OBJECTS,OF GENERATED FILES,OF MODULE FILES): the rules for one ABI.
define fortran_modules
$(FORTRAN_MODULES:%=$1/%.o): $1/%.o: src/fortran/modules/%.f90
	$$(call compile_fortran,$2)
$1/hearth_mpi_shared.o: $(addprefix $2/,constants.inc handle_types.inc handle_comparisons.inc)
$1/mpi.o: $2/mpi.inc $1/hearth_mpi_shared.o
$1/mpi_f08.o: $2/mpi_f08.inc $1/hearth_mpi_shared.o
$1/mpi_ext.o $1/mpi_f08_ext.o: include/mpif-ext.h

$(FORTRAN_MODULES:%=$3/%.mod): $3/%.mod: $1/%.o $(FORTRAN_CHOICE)
	@mkdir -p $$(@D); cp $$(<:.o=.mod) $$@
endef
$(eval $(call fortran_modules,$(FORTRAN_OBJ),$(FORTRAN_GEN),$(BUILD)/include))

$(FORTRAN_OBJ)/gfortran.o: src/fortran/descriptors/gfortran.c | $(MPI_H)
	$(call show,CC) $(COMPILE) -DSECTIONS_HAVE_OWN_SPAN="($$($(FC) -dumpversion | cut -d. -f1) <= 12)" -c $< -o $@

$(FORTRAN_OBJ)/describe.o: src/fortran/descriptors/describe.f90 | $(FORTRAN_OBJ)/hearth_mpi_shared.o
	$(call compile_fortran,$(FORTRAN_GEN))

$(FORTRAN_OBJ)/portable.o: src/fortran/descriptors/portable.c | $(MPI_H)
	@test -n '$(FORTRAN_BINDING_H)' || { echo "ISO_Fortran_binding.h of $(FC) was not found. Set" \
	    "FORTRAN_BINDING_H to its path, or skip Fortran with 'make FC='." >&2; exit 1; }
	$(call show,CC) $(COMPILE) -DFORTRAN_BINDING_H='"$(FORTRAN_BINDING_H)"' -c $< -o $@

# $(call link_fortran,PATH FROM THE LIBRARY TO libmpi_abi) is a recipe.
link_fortran = $(call show,LD) $(FC) $(FFLAGS) $(filter -fsanitize=% --coverage,$(CFLAGS)) $(LDFLAGS) \
    -shared -Wl,-soname,$(@F),-z,nodelete -Wl,--version-script=src/fortran/standard/exports.map \
    -Wl,--enable-new-dtags,-rpath,'$$ORIGIN$1' -Wl,--as-needed $(filter %.o,$^) \
    -Wl,--no-as-needed $(LIBMPI) -Wl,--as-needed -o $@

# The first compiler's files go in include/ and lib/.

LIBFORTRAN := $(BUILD)/lib/libhearth_fortran.so.1
FORTRAN_MODULE_FILES := $(FORTRAN_MODULES:%=$(BUILD)/include/%.mod)

$(LIBFORTRAN): $(FORTRAN_C_OBJECTS) $(FORTRAN_OBJECTS) $(FORTRAN_CHOICE) | $(LIBMPI)
	$(call link_fortran,)

$(BUILD)/include/mpif.h: $(FORTRAN_GEN)/mpif.h
	@mkdir -p $(@D); cp $< $@

$(BUILD)/lib/libhearth_fortran.so $(BUILD)/lib/libmpifort.so: | $(LIBFORTRAN)
	$(alias)

$(BUILD)/bin/mpifort: bin/wrapper.bash src/base/version.h $(FORTRAN_CHOICE)
	$(call wrapper,Fortran,FC)

$(BUILD)/bin/mpif90 $(BUILD)/bin/mpif77: | $(BUILD)/bin/mpifort
	$(alias)

# A further compiler's files go in lib/hearth/fortran/NAME/, where mpifort looks for them.

FURTHER_FORTRAN := $(BUILD)/lib/hearth/fortran/$(FORTRAN_NAME)

$(FURTHER_FORTRAN)/libhearth_fortran.so.1: $(FORTRAN_C_OBJECTS) $(FORTRAN_OBJECTS) | $(LIBMPI)
	$(call link_fortran,/../../..)
	@ln -sf $(@F) $(@D)/libhearth_fortran.so; cp $(FORTRAN_OBJ)/*.mod $(@D)

.PHONY: modules no-fortran
modules: $(FURTHER_FORTRAN)/libhearth_fortran.so.1 ## add Fortran modules for a further compiler, FC=NAME

# `make deps` is about to install gfortran.
HAVE_FORTRAN := $(if $(FC),$(or $(FORTRAN_PROGRAM),$(filter deps,$(MAKECMDGOALS))))
ifneq ($(HAVE_FORTRAN),)
PRODUCTS += $(LIBFORTRAN) $(FORTRAN_MODULE_FILES) $(wildcard $(BUILD)/lib/hearth/fortran/*/*) \
    $(addprefix $(BUILD)/,include/mpif.h include/mpif-ext.h lib/libhearth_fortran.so lib/libmpifort.so \
        bin/mpifort bin/mpif90 bin/mpif77)
else
all: no-fortran
endif

no-fortran:
	@echo "The Fortran bindings are left out: $(if $(FC),there is no compiler '$(FC)',FC is empty)." \
	    "For them, install gfortran or set FC."

$(BUILD)/tidy/src/fortran/descriptors/portable.c.ok: TIDY_FLAGS += -DFORTRAN_BINDING_H='"$(FORTRAN_BINDING_H)"'
