/* Modules start themselves on first use, and leave word here of how to stop. */
#ifndef HEARTH_BASE_CLEANUP_H
#define HEARTH_BASE_CLEANUP_H

/* `stop` runs once, when the world model and every session have been finalised, while messages
 * still flow. The latest runs first. Adding one that is already waiting does nothing. A later
 * session may use the module again. */
void cleanup_add(void (*stop)(void));
void cleanup_run(void);

#endif
