# mpiexec and hearth: thin mains in bin/ on top of src/launch/ and src/tool/.

LAUNCH_ARCHIVE := $(BUILD)/obj/liblaunch.a
TOOL_ARCHIVE := $(BUILD)/obj/libtool.a
UNIT_ARCHIVES += $(TOOL_ARCHIVE) $(LAUNCH_ARCHIVE)

PRODUCTS += $(addprefix $(BUILD)/bin/,mpiexec mpirun hearth)

$(LAUNCH_ARCHIVE): $(call objects,$(call sources_in,launch))
$(TOOL_ARCHIVE): $(call objects,$(call sources_in,tool))
$(LAUNCH_ARCHIVE) $(TOOL_ARCHIVE):
	$(call show,AR) rm -f $@ && $(AR) rcs $@ $^

# Loading the C library would be a tenth of a short job, so mpiexec is static where that can be done.
# `make STATIC_MPIEXEC=no` keeps it dynamic, as a sanitizer does.
try_static = $(if $(filter no,$(STATIC_MPIEXEC))$(findstring -fsanitize,$(LINK)),,$1 -static 2>/dev/null ||) $1

$(BUILD)/bin/mpiexec: $(BUILD)/obj/bin/mpiexec.o $(LAUNCH_ARCHIVE) $(CORE_ARCHIVE) | $(BUILD)/bin/hearth
	$(call show,LD) $(call try_static,$(LINK) $^ -o $@)

# Subcommands add the libraries that they need.
HEARTH_LIBS += $(call libs,numa) -ldl

$(BUILD)/bin/hearth: $(BUILD)/obj/bin/hearth.o $(TOOL_ARCHIVE) $(LAUNCH_ARCHIVE) $(CORE_ARCHIVE)
	$(call show,LD) $(LINK) $^ -Wl,--as-needed $(HEARTH_LIBS) -o $@

$(BUILD)/bin/mpirun: | $(BUILD)/bin/mpiexec
	@ln -sf mpiexec $@

# hwloc's header may lie in a folder of its own.
$(call objects,$(call sources_in,topo)): OBJECT_FLAGS = $(call cflags,hwloc)
