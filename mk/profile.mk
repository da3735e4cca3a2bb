# Profiles and sweeps are written with jansson, which only the hearth program links.

APT_PACKAGES += libjansson-dev
DNF_PACKAGES += jansson-devel
packages_jansson := libjansson-dev or jansson-devel
HEARTH_LIBS += $(call libs,jansson)

$(call objects,$(call sources_in,tool)): | $(BUILD)/found/jansson

# The reports' HTML and scripts are compiled in, as lists of bytes.
PAGES := $(patsubst src/tool/profile/%,$(BUILD)/gen/%.inc,$(wildcard src/tool/profile/pages/*))
$(BUILD)/gen/pages/%.inc: src/tool/profile/pages/%
	@mkdir -p $(@D); od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

$(BUILD)/obj/src/tool/profile/document.o: $(PAGES)
TIDY_NEEDS += $(PAGES)
