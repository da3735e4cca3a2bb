# Building programs for a foreign ABI. Its folder, lib/hearth/ABI/, is also a prefix with bin/, include/
# and lib/ of its own, in which every name is the plain one.

mpich_LINKS := libmpi.so.12 libmpich.so.12 libmpifort.so.12 libmpichfort.so.12
mpich_FORTRAN_LIBRARIES := hearth_modules mpifort
openmpi_LINKS := $(patsubst %,libmpi%.so.40,_cxx _mpifh _usempi _usempi_ignore_tkr _usempif08) libmpi.so.40
openmpi_FORTRAN_LIBRARIES := hearth_modules mpi_usempif08 mpi_mpifh

# $(call link_to,PATH) is a recipe.
link_to = @mkdir -p $(@D); ln -sf $1 $@

# $(call prefix_for_c,ABI,FOLDER)
define prefix_for_c
$2/include/mpi.h: $(DROP_IN_GEN)/$1/mpi.h
$2/include/mpi-ext.h: include/mpi-ext.h
$2/include/mpif.h: $(DROP_IN_GEN)/$1/fortran/mpif.h
$2/include/mpif-ext.h: include/mpif-ext.h
$(addprefix $2/include/,mpi.h mpi-ext.h mpif.h mpif-ext.h):
	@mkdir -p $$(@D); cp $$< $$@

$2/bin/mpicc: bin/wrapper.bash src/base/version.h
	$$(call wrapper,C,CC,$1)
$2/bin/mpicxx: bin/wrapper.bash src/base/version.h
	$$(call wrapper,C++,CXX,$1)
$2/bin/mpic++ $2/bin/mpiCC: | $2/bin/mpicxx
	$$(alias)
$(addprefix $2/bin/,mpiexec mpirun hearth): $2/bin/%: | $(BUILD)/bin/%
	$$(call link_to,../../../../bin/$$*)

$1_names := $(filter-out %/libmpi_usempif08.so,$(addprefix $2/lib/,$($1_LINKS) $(basename $($1_LINKS))))
$$($1_names): | $(addprefix $2/,$($1_LINKS))
	$$(call link_to,../$$(filter $$(@F) $$(@F).%,$($1_LINKS)))

# Empty libraries, with which the wrappers make a program ask for a name.
$1_stand_ins := $(addprefix $2/names/,$(filter-out libmpi.so.% libmpi_cxx.so.%,$($1_LINKS)))
$$($1_stand_ins):
	$$(call show,LD) $$(CC) -shared -nostdlib -s -Wl,-soname,$$(@F),-z,noseparate-code,-z,norelro -x c /dev/null -o $$@

$1_pc_files := $(patsubst $(BUILD)/%,$2/%,$(C_PC_FILES) $(if $(HAVE_FORTRAN),$(FORTRAN_PC_FILES))) \
    $(if $(filter mpich,$1),$2/lib/pkgconfig/mpich.pc)
$$($1_pc_files): packaging/module.pc.in src/base/version.h
	$$(call pc_file,mpi,$($1_FORTRAN_LIBRARIES))

PRODUCTS += $$($1_names) $$($1_stand_ins) $$($1_pc_files) $(addprefix $2/,include/mpi.h include/mpi-ext.h \
    $(addprefix bin/,mpicc mpicxx mpic++ mpiCC mpiexec mpirun hearth))
endef

# MPICH's mpi_f08 takes gfortran's descriptors.
modules_for = $(filter-out $(if $(IS_GFORTRAN),,$(if $(filter mpich,$1),mpi_f08)),$(FORTRAN_MODULES))

# $(call prefix_for_fortran,ABI,FOLDER,FOLDER OF OBJECTS). The modules' own procedures are linked into each
# program, since the other MPI's library does not have them.
define prefix_for_fortran
$(DROP_IN_GEN)/$1/fortran/stamp: $(FORTRAN_GENERATOR) | $(LIBRARY_FOUND)
	@$(GENERATE).fortran $$(@D) $1 && touch $$@
$(addprefix $(DROP_IN_GEN)/$1/fortran/,mpif.h $(FORTRAN_INCLUDES)): $(DROP_IN_GEN)/$1/fortran/stamp ;

$(call fortran_modules,$3,$(DROP_IN_GEN)/$1/fortran,$2/include)

$2/lib/libhearth_modules.a: $(patsubst %,$3/%.o,$(call modules_for,$1)) $(FORTRAN_CHOICE)
	$$(call show,AR) rm -f $$@ && $(AR) rcs $$@ $$(filter %.o,$$^)

modules: $2/lib/hearth/fortran/$(FORTRAN_NAME)/libhearth_modules.a
$2/lib/hearth/fortran/$(FORTRAN_NAME)/libhearth_modules.a: $(patsubst %,$3/%.o,$(call modules_for,$1))
	$$(call show,AR) rm -f $$@ && $(AR) rcs $$@ $$^ && cp $$(^:.o=.mod) $$(@D)

$2/bin/mpifort: bin/wrapper.bash src/base/version.h $(FORTRAN_CHOICE)
	$$(call wrapper,Fortran,FC,$1)
$2/bin/mpif90 $2/bin/mpif77: | $2/bin/mpifort
	$$(alias)

PRODUCTS += $(addprefix $2/,include/mpif.h include/mpif-ext.h lib/libhearth_modules.a bin/mpifort bin/mpif90 bin/mpif77 \
    $(patsubst %,include/%.mod,$(call modules_for,$1))) $(wildcard $2/lib/hearth/fortran/*/*)
endef

# Open MPI keeps mpi_f08 in a library apart. This one is only linked with, so that a program names that too.
F08_OF_OPENMPI := $(DROP_IN_LIB)/openmpi/lib/libmpi_usempif08.so
$(F08_OF_OPENMPI): $(call fortran_objects,openmpi) src/compat/fortran/openmpi_f08.map
	$(call show,LD) $(LINK) -shared -s -Wl,-soname,$(@F).40,--version-script=$(filter %.map,$^) \
	    $(filter %.o,$^) $(DROP_IN_LIB)/openmpi/libmpi.so.40 -o $@
$(F08_OF_OPENMPI): | $(DROP_IN_LIB)/openmpi/libmpi.so.40

ifneq ($(HAVE_DROP_IN),)
PRODUCTS += $(F08_OF_OPENMPI)
$(foreach abi,$(FOREIGN_ABIS),$(eval $(call prefix_for_c,$(abi),$(DROP_IN_LIB)/$(abi))) $(if $(HAVE_FORTRAN), \
    $(eval $(call prefix_for_fortran,$(abi),$(DROP_IN_LIB)/$(abi),$(FORTRAN_OBJ)/$(abi)))))
endif
