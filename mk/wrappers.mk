# The compiler wrappers, and the names by which other build systems look for them and the library.

VERSION := $(shell sed -n 's/.*HEARTH_VERSION "\(.*\)"/\1/p' src/base/version.h)

# $(call wrapper,LANGUAGE,COMPILER'S VARIABLE[,ABI]) is a recipe.
wrapper = $(call show,GEN) sed -e 's|@NAME@|$(@F)|' -e 's|@LANGUAGE@|$1|' -e 's|@SETTING@|HEARTH_$2|' \
    -e 's|@COMPILER@|$($2)|' -e 's|@ABI@|$(or $3,standard)|' -e 's|@VERSION@|$(VERSION)|' $< > $@ && chmod +x $@
# A recipe that makes the target another name for its order-only prerequisite.
alias = @mkdir -p $(@D); ln -sf $(notdir $|) $@

$(BUILD)/bin/mpicc: bin/wrapper.bash src/base/version.h
	$(call wrapper,C,CC)

$(BUILD)/bin/mpicxx: bin/wrapper.bash src/base/version.h
	$(call wrapper,C++,CXX)

$(BUILD)/bin/mpic++ $(BUILD)/bin/mpiCC: | $(BUILD)/bin/mpicxx
	$(alias)

$(BUILD)/lib/libmpi.so: | $(LIBMPI)
	$(alias)

PRODUCTS += $(addprefix $(BUILD)/,bin/mpicc bin/mpicxx bin/mpic++ bin/mpiCC lib/libmpi.so)
