# What an installation has beyond programs and libraries, and the ways to ship and remove one.

APT_PACKAGES += cmake dpkg-dev meson ninja-build
DNF_PACKAGES += cmake diffutils findutils gawk gzip meson ninja-build tar

SHELL_FILES += packaging/completion.bash packaging/conda/links.bash $(addprefix packaging/debian/,build.bash postinst prerm)

# pkg-config. Meson asks for Open MPI's names before it tries a wrapper, so those are here too.

C_PC_FILES := $(patsubst %,$(BUILD)/lib/pkgconfig/%.pc,$(foreach name,hearth mpi ompi,$(name) $(name)-c $(name)-cxx))
FORTRAN_PC_FILES := $(patsubst %,$(BUILD)/lib/pkgconfig/%-fort.pc,hearth mpi ompi)

# $(call pc_file,C LIBRARY,FORTRAN LIBRARIES) is a recipe.
pc_file = @mkdir -p $(@D); sed -e 's/@VERSION@/$(VERSION)/' \
    -e 's/@LIBRARIES@/$(addprefix -l,$(if $(filter %-fort.pc,$@),$2) $1)/' $< > $@

$(C_PC_FILES) $(FORTRAN_PC_FILES): packaging/module.pc.in src/base/version.h
	$(call pc_file,mpi_abi,hearth_fortran)

PRODUCTS += $(C_PC_FILES) $(if $(HAVE_FORTRAN),$(FORTRAN_PC_FILES))

# Man pages and completion, which both come from each command's help. A cross-build asks through EMULATOR.

MAN := $(BUILD)/share/man/man1
COMPLETIONS := $(BUILD)/share/bash-completion/completions
COMMANDS := $(notdir $(basename $(wildcard bin/*.c))) mpirun mpicc mpicxx mpic++ mpiCC \
    $(if $(HAVE_FORTRAN),mpifort mpif90 mpif77)

summary_hearth := inspect, measure and explain MPI jobs
summary_mpiexec := run an MPI job on this machine
summary_mpicc := compile and link MPI programs in C
summary_mpicxx := compile and link MPI programs in C++
summary_mpifort := compile and link MPI programs in Fortran

$(MAN)/%.1: $(BUILD)/bin/% tools/generator/manual.py
	$(call show,GEN) $(if $(wildcard bin/$*.c),$(EMULATOR) $< --help,$< --showme:help) | \
	    $(GENERATE).manual $* $(VERSION) '$(summary_$*)' > $@

$(MAN)/mpirun.1: | $(MAN)/mpiexec.1
	$(alias)
$(MAN)/mpic++.1 $(MAN)/mpiCC.1: | $(MAN)/mpicxx.1
	$(alias)
$(MAN)/mpif90.1 $(MAN)/mpif77.1: | $(MAN)/mpifort.1
	$(alias)

$(COMPLETIONS)/mpiexec: packaging/completion.bash
	@mkdir -p $(@D); cp $< $@
$(filter-out %/mpiexec,$(COMMANDS:%=$(COMPLETIONS)/%)): | $(COMPLETIONS)/mpiexec
	$(alias)

PRODUCTS += $(COMMANDS:%=$(MAN)/%.1) $(COMMANDS:%=$(COMPLETIONS)/%)

# The manual and the examples

DOCUMENTS := $(addprefix $(BUILD)/share/doc/hearth/,$(wildcard README.md CHANGELOG.md docs/*.md docs/*.png docs/plots/*.svg examples/*.*))

$(DOCUMENTS): $(BUILD)/share/doc/hearth/%: %
	@mkdir -p $(@D); cp $< $@

PRODUCTS += $(DOCUMENTS)

# Environment modules: one file, which takes its ABI from its name.

MODULEFILES := $(addprefix $(BUILD)/share/hearth/modulefiles/hearth-mpi/,standard $(if $(HAVE_DROP_IN),$(FOREIGN_ABIS)))

$(MODULEFILES): packaging/modulefile.tcl
	@mkdir -p $(@D); cp $< $@

PRODUCTS += $(MODULEFILES)

# Shipping

.PHONY: uninstall dist deb rpm conda spack test-packages

# Another MPI's files have the same names.
uninstall: ## remove what `install` put under $(DESTDIR)$(PREFIX)
	@[ ! -e "$(DESTDIR)$(PREFIX)/include/mpi.h" ] || grep -q HEARTH "$(DESTDIR)$(PREFIX)/include/mpi.h" || \
	    { echo "The MPI in $(DESTDIR)$(PREFIX) is not Hearth, so nothing was removed. Check PREFIX." >&2; exit 1; }
	@for file in $(patsubst $(BUILD)/%,%,$(PRODUCTS)); do rm -f "$(DESTDIR)$(PREFIX)/$$file" || exit; done
	@for folder in lib/hearth share/hearth share/doc/hearth; do \
	    [ ! -d "$(DESTDIR)$(PREFIX)/$$folder" ] || find "$(DESTDIR)$(PREFIX)/$$folder" -type d -empty -delete; \
	done
	@echo "Removed from $(DESTDIR)$(PREFIX)"

TARBALL = $(BUILD)/hearth-mpi-$(VERSION).tar.gz
LIST_SOURCES = $(if $(wildcard .git),git ls-files,find . \( -path './build*' -o -path './$(BUILD)' \
    -o -name __pycache__ \) -prune -o ! -type d -printf '%P\n')

dist: ## make a source tarball in the build folder
	@mkdir -p $(BUILD)
	@$(LIST_SOURCES) | LC_ALL=C sort | tar -czf $(TARBALL) --owner=0 --group=0 --numeric-owner \
	    --mode=go-w,a+rX --transform='s|^|hearth-mpi-$(VERSION)/|S' --files-from=-
	@echo "Made $(TARBALL)"

DEB_ROOT := $(BUILD)/deb
DEB_PREFIX := /usr/lib/hearth-mpi

deb: all ## make a Debian package in the build folder
	@command -v dpkg-shlibdeps > /dev/null || { echo "'make deb' needs the package dpkg-dev." >&2; exit 1; }
	@rm -rf $(DEB_ROOT)
	@$(MAKE) -s install-strip DESTDIR=$(abspath $(DEB_ROOT)) PREFIX=$(DEB_PREFIX) > /dev/null
	@packaging/debian/build.bash $(DEB_ROOT) $(DEB_PREFIX) $(VERSION) $(BUILD)
	@rm -rf $(DEB_ROOT)

rpm: dist ## make an RPM package under rpm/ in the build folder
	@rpmbuild -bb $(RPMBUILD_FLAGS) --define '_topdir $(abspath $(BUILD))/rpm' --define '_sourcedir $(abspath $(BUILD))' \
	    --define 'hearth_version $(VERSION)' packaging/hearth-mpi.spec

conda: dist ## make a conda channel, conda/ in the build folder
	@HEARTH_VERSION=$(VERSION) HEARTH_TARBALL=$(abspath $(TARBALL)) \
	    rattler-build build $(RATTLER_FLAGS) --recipe packaging/conda -c conda-forge --output-dir $(BUILD)/conda

SPACK_PACKAGE := $(BUILD)/spack/packages/hearth-mpi/package.py

spack: dist ## make a Spack repository, spack/ in the build folder
	@mkdir -p $(dir $(SPACK_PACKAGE)); printf 'repo:\n  namespace: hearth\n' > $(BUILD)/spack/repo.yaml
	@sed -e 's|@TARBALL@|$(abspath $(TARBALL))|' -e 's|@VERSION@|$(VERSION)|' \
	    -e "s|@SHA256@|$$(sha256sum < $(TARBALL) | cut -c 1-64)|" packaging/spack.py.in > $(SPACK_PACKAGE)

test-packages: ## build and try the tarball, a clone and the Debian package (slow)
	@tests/packages/try.bash
