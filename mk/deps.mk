# The distribution's packages, and finding the libraries among them. Other files add to both lists.

# The python3 of RHEL 8 and its kin is 3.6.
OS_RELEASE ?= /etc/os-release
IS_EL8 := $(shell grep -s 'platform:el8' $(OS_RELEASE))
PYTHON ?= $(if $(IS_EL8),python3.9,python3)
DNF_PYTHON := $(if $(IS_EL8),python39,python3)

APT_PACKAGES := gcc g++ make pkg-config python3 libhwloc-dev libnuma-dev liburing-dev libcmocka-dev valgrind
DNF_PACKAGES := gcc gcc-c++ make pkgconf-pkg-config $(DNF_PYTHON) hwloc-devel numactl-devel \
    liburing-devel libcmocka-devel valgrind-devel

packages_hwloc := libhwloc-dev or hwloc-devel
packages_numa := libnuma-dev or numactl-devel
packages_liburing := liburing-dev or liburing-devel
packages_valgrind := valgrind or valgrind-devel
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

$(BUILD)/found/python: | $(filter deps,$(MAKECMDGOALS))
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 9))' || { \
	    echo "Hearth is built with Python 3.9 or later. Set PYTHON to one, or run 'make deps'." >&2; exit 1; }
	@mkdir -p $(@D) && touch $@

.PHONY: deps
deps: ## install the packages needed to build and test, with apt or dnf
	@tools/install-packages --apt $(sort $(APT_PACKAGES)) --dnf $(sort $(DNF_PACKAGES))
