# Cross-building for aarch64, and testing that under qemu-user. Needs Debian.

AARCH64_ROOT := $(abspath $(BUILD))/aarch64-sysroot
AARCH64_LIBS := $(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu
AARCH64_QEMU := qemu-aarch64 -L $(AARCH64_ROOT)

$(AARCH64_ROOT)/complete:
	@tools/unpack-sysroot $(@D) arm64 libc6-dev libstdc++6 $(filter lib%-dev valgrind,$(APT_PACKAGES)) && touch $@

.PHONY: aarch64-tools test-aarch64
aarch64-tools:
	@tools/install-packages --apt gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

# The ranks are started by this machine's mpiexec: qemu-user turns its vfork into a fork, which loses their pids.
test-aarch64: aarch64-tools $(AARCH64_ROOT)/complete $(BUILD)/bin/mpiexec ## cross-build, and run some tests under qemu
	+@PKG_CONFIG_LIBDIR=$(AARCH64_LIBS)/pkgconfig:$(AARCH64_ROOT)/usr/share/pkgconfig \
	    PKG_CONFIG_SYSROOT_DIR=$(AARCH64_ROOT) TEST_MPIEXEC=$(abspath $(BUILD))/bin/mpiexec \
	    TEST_WRAPPER='$(AARCH64_QEMU)' TEST_MOST_RANKS=$(or $(TEST_MOST_RANKS),3) \
	    $(call test_variant,aarch64,aarch64-linux-gnu-gcc --sysroot=$(AARCH64_ROOT),tests/unit/ $(SAMPLE_TESTS)) \
	    AR=aarch64-linux-gnu-ar EMULATOR='$(AARCH64_QEMU)'
