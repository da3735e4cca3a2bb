# The distribution's packages, and finding the libraries among them. Other files add to both lists.

APT_PACKAGES := gcc g++ make pkg-config python3 libhwloc-dev libnuma-dev liburing-dev libcmocka-dev
DNF_PACKAGES := gcc gcc-c++ make pkgconf-pkg-config python3 hwloc-devel numactl-devel \
    liburing-devel libcmocka-devel

packages_hwloc := libhwloc-dev or hwloc-devel
packages_numa := libnuma-dev or numactl-devel
packages_liburing := liburing-dev or liburing-devel
packages_cmocka := libcmocka-dev or libcmocka-devel

# $(call libs,NAME...) and $(call cflags,NAME...) are for recipes: the shell expands them, so that
# `make deps all` looks only after `deps` has run.
libs = $$($(PKG_CONFIG) --libs $1)
cflags = $$($(PKG_CONFIG) --cflags $1)

# A rule that needs library NAME has the order-only prerequisite $(BUILD)/found/NAME.
$(BUILD)/found/%: | $(filter deps,$(MAKECMDGOALS))
	@$(PKG_CONFIG) --exists $* || { \
	    echo "The library $* is missing. Install $(packages_$*), or run 'make deps'." >&2; exit 1; }
	@mkdir -p $(@D) && touch $@

.PHONY: deps
deps: ## install the packages needed to build and test, with apt or dnf
	@tools/install-packages --apt $(sort $(APT_PACKAGES)) --dnf $(sort $(DNF_PACKAGES))
