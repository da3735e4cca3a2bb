# Profiles and sweeps are written with jansson, which only the hearth program links.

APT_PACKAGES += libjansson-dev
DNF_PACKAGES += jansson-devel
packages_jansson := libjansson-dev or jansson-devel
HEARTH_LIBS += $(call libs,jansson)

$(call objects,$(call sources_in,launch)): | $(BUILD)/found/jansson

# The reports' HTML and scripts are compiled in, as lists of bytes.
PAGES := $(patsubst src/launch/profile/%,$(BUILD)/gen/%.inc,$(wildcard src/launch/profile/pages/*))
$(BUILD)/gen/pages/%.inc: src/launch/profile/pages/%
	@mkdir -p $(@D); od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@

$(BUILD)/obj/src/launch/profile/document.o: $(PAGES)
TIDY_NEEDS += $(PAGES)
