# The benchmarks; docs/performance.md describes them. bench/run.py compiles them, once for each MPI.

.PHONY: bench
bench: all ## measure Hearth beside other MPIs (QUICK=1, ONLY=group, BENCH_FLAGS=--help)
	@$(PYTHON) bench/run.py --hearth $(BUILD) --out $(BUILD)/bench \
	    $(if $(filter-out 0 no,$(QUICK)),--effort quick) $(BENCH_FLAGS) $(ONLY)
