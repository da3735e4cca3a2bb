# Hearth MPI. `make help` lists the targets; each file in mk/ adds the rules for one job.
#
# The build folder has the layout of an installed tree (bin, include, lib), so its mpicc and
# mpiexec work in place.

BUILD ?= build
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:
.DEFAULT_GOAL := all

# `make V=1` shows the commands.
show = $(if $(V),,@printf '  %-6s %s\n' '$1' '$(patsubst $(BUILD)/%,%,$@)';) mkdir -p $(@D);

# Files in mk/ add to PRODUCTS, which are built by `all` and installed at the same relative path.
PRODUCTS :=
include mk/deps.mk mk/library.mk
include $(filter-out mk/deps.mk mk/library.mk,$(sort $(wildcard mk/*.mk)))

.PHONY: all install install-strip clean help
all: $(PRODUCTS) ## build the library and the programs

install: all ## install under $(DESTDIR)$(PREFIX)
	@set -e; for file in $(patsubst $(BUILD)/%,%,$(PRODUCTS)); do \
	    to="$(DESTDIR)$(PREFIX)/$$file"; \
	    install -d "$${to%/*}"; \
	    if [ -L "$(BUILD)/$$file" ]; then ln -sfn "$$(readlink "$(BUILD)/$$file")" "$$to"; \
	    elif [ -x "$(BUILD)/$$file" ]; then install -m 755 "$(BUILD)/$$file" "$$to"; \
	    else install -m 644 "$(BUILD)/$$file" "$$to"; fi; \
	done
	@echo "Installed in $(DESTDIR)$(PREFIX)"

STRIP ?= strip
install-strip: install ## the same, without debug information
	@set -e; for file in $(patsubst $(BUILD)/%,%,$(PRODUCTS)); do \
	    to="$(DESTDIR)$(PREFIX)/$$file"; \
	    [ -L "$$to" ] || ! head -c 7 "$$to" | grep -qa '^.ELF\|^!<arch>' || $(STRIP) --strip-debug "$$to"; \
	done

clean: ## remove the build folder
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile mk/*.mk | sort | expand -t 21

define newline


endef
$(if $(wildcard $(BUILD)/obj),$(eval $(subst ;,$(newline),$(shell $(PYTHON) tools/header_rules.py $(BUILD)))))
