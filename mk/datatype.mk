# Reduction kernels are left to the compiler's vectoriser, and must round every step on every path.

KERNEL_OBJECTS := $(call objects,$(wildcard src/datatype/kernels/*.c))
$(KERNEL_OBJECTS): OBJECT_FLAGS = -O3 -funroll-loops -ffp-contract=off
$(filter %/scalar.o,$(KERNEL_OBJECTS)): OBJECT_FLAGS = -fno-tree-vectorize -ffp-contract=off
