/* The part of `hearth info` that shows how messages move on this machine. */
#ifndef HEARTH_TOOL_COMMANDS_COPY_PLAN_H
#define HEARTH_TOOL_COMMANDS_COPY_PLAN_H

void show_copy_plan(void);

#endif
