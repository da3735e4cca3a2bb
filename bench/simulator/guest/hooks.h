/* What prelude.h puts in the place of the compiler's builtins, and what profile.c asks. */
#pragma once

void simulator_pause(void);
void simulator_load_fence(void);
void simulator_fence(void);
void simulator_flush(const void *line);
unsigned long long simulator_cycle_counter(void);
_Bool simulator_has_string_cliff(void);
