# Linters. `make tidy ONLY=src/p2p/` runs clang-tidy on some files; it remembers those that passed.

tree = $(sort $(shell find $1 -type f \( $2 \) 2>/dev/null))
C_FILES := $(call tree,src bin tests bench examples tools,-name '*.[ch]' -o -name '*.cpp')
PYTHON_FILES = $(call tree,tools tests bench,-name '*.py')
SHELL_FILES = $(sort $(call tree,bin tools tests bench,-name '*.sh' -o -name '*.bash') \
    $(shell grep -rlE '^.!.*\b(ba)?sh$$' .ci bin tools tests bench 2>/dev/null))
# The programs in tests/libraries need headers that only `make test-libraries` asks for.
TIDIED := $(patsubst %,$(BUILD)/tidy/%.ok,$(filter-out tests/libraries/%,$(filter %.c,$(C_FILES))))

# Other files add the generated headers and the flags that their sources need.
TIDY_NEEDS += $(MPI_H) $(ENTRIES)
TIDY_FLAGS += $(OWN_CPPFLAGS) -UNDEBUG -Itests/unit -Itests/mpi -std=gnu11

.SECONDEXPANSION:
$(BUILD)/tidy/%.ok: % .clang-tidy | $$(TIDY_NEEDS)
	$(call show,TIDY) clang-tidy --quiet $< -- $(TIDY_FLAGS) > $@.log 2>&1 || { cat $@.log; exit 1; }; touch $@

.PHONY: lint lint-quick tidy format
lint: lint-quick tidy ## run every linter

lint-quick:
	$(PYTHON) tools/check_layers.py
	@clang-format --dry-run --Werror $(C_FILES)
	@shellcheck --shell=bash --exclude=SC1091 $(SHELL_FILES)
	@flake8 $(PYTHON_FILES)
	@mypy --strict --cache-dir $(BUILD)/mypy $(filter-out tests/%,$(PYTHON_FILES))

tidy: $$(call selected,$(TIDIED))

format: ## lay out the C sources with clang-format
	@clang-format -i $(C_FILES)
