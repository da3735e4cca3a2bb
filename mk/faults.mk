# The long form of tests/faults/. KILLS and SEED choose the campaign of kills, and STEPS is how many
# values of a resource limit are tried for each doubling.

.PHONY: test-faults
test-faults: all ## kill 500 jobs at random, and sweep the resource limits finely
	@set -e; for script in $(abspath $(call selected,$(sort $(wildcard tests/faults/*.sh)))); do \
	    folder=$$(mktemp -d); status=0; \
	    (cd "$$folder" && KILLS=$(or $(KILLS),500) SEED=$(or $(SEED),1) STEPS=$(or $(STEPS),4) \
	        BUILD=$(abspath $(BUILD)) SOURCE=$(CURDIR) PATH="$(abspath $(BUILD))/bin:$$PATH" \
	        bash "$$script" </dev/null) || status=$$?; \
	    rm -rf "$$folder"; [ $$status = 0 ] || [ $$status = 77 ]; \
	done
