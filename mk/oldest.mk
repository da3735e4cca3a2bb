# The oldest tools that Hearth supports, which are those of RHEL 8, from conda-forge. Needs micromamba on x86-64.

# conda-forge has no hwloc between 2.0 and 2.4.
OLDEST_PACKAGES := gcc_impl_linux-64=8 gxx_impl_linux-64=8 gfortran_impl_linux-64=8 sysroot_linux-64=2.28 \
    make=4.2.1 python=3.9 libhwloc=2.0 libnuma liburing cmocka jansson elfutils zlib liblzma-devel valgrind
OLDEST_ROOT ?= $(abspath $(BUILD))/oldest-tools
OLDEST_TOOL := $(OLDEST_ROOT)/bin/x86_64-conda-linux-gnu
OLDEST_LIBC := $(OLDEST_ROOT)/x86_64-conda-linux-gnu/sysroot/lib64
OLDEST_TESTS = tests/unit/ $(SAMPLE_TESTS) processes/ports tests/fortran/ launch/options \
    launch/last_words compat/choosing

$(OLDEST_ROOT)/complete: mk/oldest.mk
	@command -v micromamba >/dev/null || { echo "This target needs micromamba; install it first." >&2; exit 1; }
	micromamba create --yes --quiet --prefix $(@D) --override-channels --channel conda-forge $(OLDEST_PACKAGES)
	@touch $@

# The unit and MPI tests also run on the old C library. The old make would not understand a new one's flags.
.PHONY: test-oldest
test-oldest: $(OLDEST_ROOT)/complete ## build with GCC 8, glibc 2.28 and Python 3.9, and run some tests
	@MAKEFLAGS= PKG_CONFIG_LIBDIR=$(OLDEST_ROOT)/lib/pkgconfig TEST_MOST_RANKS=$(or $(TEST_MOST_RANKS),3) \
	    TEST_WRAPPER='$(OLDEST_LIBC)/ld-linux-x86-64.so.2 --library-path $(OLDEST_LIBC)' \
	    $(OLDEST_ROOT)/bin/make --no-print-directory -j$$(nproc) test BUILD=$(BUILD)/oldest \
	    ONLY='$(or $(ONLY),$(OLDEST_TESTS))' EXCEPT='$(EXCEPT)' PYTHON=$(OLDEST_ROOT)/bin/python3 \
	    CC=$(OLDEST_TOOL)-gcc CXX=$(OLDEST_TOOL)-g++ FC=$(OLDEST_TOOL)-gfortran \
	    CPPFLAGS='-isystem $(OLDEST_ROOT)/include' LDFLAGS='-L$(OLDEST_ROOT)/lib -Wl,-rpath,$(OLDEST_ROOT)/lib' \
	    CFLAGS='-O1 -Werror=implicit-function-declaration -Wno-deprecated-declarations' FFLAGS=-O1 FINAL_CFLAGS='-O1 -fno-unroll-loops' ASSERTS=1
