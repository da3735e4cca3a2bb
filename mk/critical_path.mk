# The table of cache-line transfers in docs/collectives.md.

$(BUILD)/bench/critical_path: $(BUILD)/obj/bench/critical_path.o $(CORE_ARCHIVE)
	$(call show,LD) $(LINK) $^ $(LIBRARY_LIBS) -o $@

.PHONY: bench-critical-path
bench-critical-path: $(BUILD)/bench/critical_path ## count line transfers in small collectives, from 8 to 1,024 ranks
	@$<
