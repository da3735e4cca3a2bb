# The benchmarks; docs/performance.md describes them. bench/run.py compiles them, once for each MPI.

.PHONY: bench
bench: all ## measure Hearth beside other MPIs (QUICK=1, ONLY=group, BENCH_FLAGS=--help)
	@$(PYTHON) bench/run.py --hearth $(BUILD) --out $(BUILD)/bench \
	    $(if $(filter-out 0 no,$(QUICK)),--effort quick) $(BENCH_FLAGS) $(ONLY)

$(BUILD)/bench/scale $(BUILD)/bench/all_pairs: $(BUILD)/bench/%: bench/%.c | \
    $(BUILD)/bin/mpicc $(MPI_H) $(BUILD)/lib/libmpi_abi.so
	$(call show,MPICC) $(BUILD)/bin/mpicc $(WARNINGS) -D_GNU_SOURCE -O2 $< -o $@

.PHONY: bench-scale bench-sharing
bench-scale: all $(BUILD)/bench/scale $(BUILD)/bench/all_pairs ## measure a rank's costs as jobs grow (RANKS='8 64', ONLY=memory)
	@$(PYTHON) bench/scale.py $(if $(ONLY),--only $(ONLY)) $(BUILD)/bin/mpiexec $(BUILD)/bench $(RANKS)

bench-sharing: all $(BUILD)/bench/scale ## measure a job beside another, and under a CPU quota
	@$(PYTHON) bench/sharing.py $(BUILD)/bin/mpiexec $(BUILD)/bench/scale 30000
