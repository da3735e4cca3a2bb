# SPIN models of the lock-free core; see tests/model/run.py. `make test-models ONLY=ring` checks one.

.PHONY: test-models
test-models: ## check the SPIN models, and that their planted faults are caught
	@command -v spin >/dev/null || tools/install-packages --apt spin --dnf spin
	@$(PYTHON) tests/model/run.py $(call selected,$(sort $(wildcard tests/model/*.pml)))
