# Cross-building for aarch64, and testing that under qemu-user. Needs Debian.

AARCH64_ROOT := $(abspath $(BUILD))/aarch64-sysroot
AARCH64_LIBS := $(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu

$(AARCH64_ROOT)/complete:
	@tools/unpack-sysroot $(@D) arm64 libc6-dev $(filter lib%-dev,$(APT_PACKAGES)) && touch $@

.PHONY: aarch64-tools test-aarch64
aarch64-tools:
	@tools/install-packages --apt gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

test-aarch64: export PKG_CONFIG_LIBDIR := $(AARCH64_LIBS)/pkgconfig:$(AARCH64_ROOT)/usr/share/pkgconfig
test-aarch64: export PKG_CONFIG_SYSROOT_DIR := $(AARCH64_ROOT)
test-aarch64: export EMULATOR := qemu-aarch64 -L $(AARCH64_ROOT)
test-aarch64: export TEST_MOST_RANKS ?= 3
test-aarch64: aarch64-tools $(AARCH64_ROOT)/complete ## cross-build for aarch64, and run some tests under qemu
	+@$(call test_variant,aarch64,aarch64-linux-gnu-gcc --sysroot=$(AARCH64_ROOT),tests/unit/ $(SAMPLE_TESTS)) \
	    AR=aarch64-linux-gnu-ar
