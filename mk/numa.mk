# Placement on real NUMA nodes, in an emulated machine: see tests/numa/guest.py.

GUEST := $(BUILD)/guest
GUEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/numa/*.c))
GUEST_KERNEL ?= $(GUEST)/vmlinuz

$(BUILD)/tests/numa/%: tests/numa/%.c tests/numa/nodes.h tests/mpi/check.h $(MPI_H) | all
	$(call show,CC) $(BUILD)/bin/mpicc -D_GNU_SOURCE -Itests/mpi $(WARNINGS) $(CFLAGS) $(OPENMP) $< -o $@

$(BUILD)/tests/numa/threads: private OPENMP := -fopenmp

$(GUEST)/vmlinuz:
	$(call show,FETCH) tests/numa/fetch.bash linux-image-cloud-amd64 './boot/vmlinuz-*' $@

$(GUEST)/busybox:
	$(call show,FETCH) tests/numa/fetch.bash busybox-static '*/bin/busybox' $@

.PHONY: test-numa emulator
emulator:
	@tools/install-packages --apt qemu-system-x86 --dnf qemu-system-x86-core

$(GUEST)/vmlinuz $(GUEST)/busybox: | emulator

test-numa: all $(GUEST_PROGRAMS) $(GUEST_KERNEL) $(GUEST)/busybox ## test placement in an emulated machine with 4 NUMA nodes
	@PYTHONDONTWRITEBYTECODE=1 $(PYTHON) tests/numa/cases.py $(BUILD) $(GUEST_KERNEL) $(ONLY)
