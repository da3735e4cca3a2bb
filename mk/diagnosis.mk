# Reports name source lines with libdw, which only the hearth program links.

APT_PACKAGES += libdw-dev
DNF_PACKAGES += elfutils-devel
packages_libdw := libdw-dev or elfutils-devel
HEARTH_LIBS += $(call libs,libdw)

$(BUILD)/obj/src/tool/symbols/symbols.o: | $(BUILD)/found/libdw
