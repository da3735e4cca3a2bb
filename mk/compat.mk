# The drop-in libraries, under lib/hearth/. `make DROP_IN=no` leaves them out.

DROP_IN_FOLDER := $(BUILD)/lib/hearth

# Loaded into every process and linked to nothing, so it takes none of the user's flags.
$(DROP_IN_FOLDER)/libredirect.so: $(wildcard src/compat/redirect/*)
	$(call show,CC) $(CC) -D_GNU_SOURCE -Isrc $(OWN_CFLAGS) -O1 -ffreestanding -fno-stack-protector \
	    -shared -nostdlib -Wl,-z,defs,-z,noseparate-code,-z,norelro $(filter %.c,$^) -o $@

ifneq ($(DROP_IN),no)
PRODUCTS += $(DROP_IN_FOLDER)/libredirect.so
endif
