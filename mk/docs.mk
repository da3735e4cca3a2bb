# The example, and the one page of the manual that is generated.

$(BUILD)/examples/heat: examples/heat.c $(BUILD)/bin/mpicc $(MPI_H) $(BUILD)/lib/libmpi_abi.so
	$(call show,MPICC) $(BUILD)/bin/mpicc $(CFLAGS) $< -o $@ -lm

$(BUILD)/tools/settings_page: $(BUILD)/obj/tools/settings_page.o $(CORE_ARCHIVE)
	$(call show,LD) $(LINK) $^ -o $@

.PHONY: demo docs lint-docs
demo: all $(BUILD)/examples/heat ## build, then solve a heat equation on 4 ranks
	$(BUILD)/bin/mpiexec -n 4 --timeout 120 $(BUILD)/examples/heat

docs: $(BUILD)/tools/settings_page ## write docs/settings.md from the settings table
	@$< > docs/settings.md

lint-quick: lint-docs
lint-docs: $(BUILD)/tools/settings_page
	@$< | cmp -s - docs/settings.md || { echo "docs/settings.md is out of date; run 'make docs'" >&2; exit 1; }
