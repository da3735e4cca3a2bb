/* What a kernel, or a container's rules, may withhold. Each is tried rather than guessed. */
#ifndef HEARTH_TOOL_COMMANDS_KERNEL_FEATURES_H
#define HEARTH_TOOL_COMMANDS_KERNEL_FEATURES_H

struct kernel_feature {
    const char *name;
    int (*try)(void); /* gives 0 or an errno value */
    const char *without_it;
};

extern const struct kernel_feature kernel_features[];
extern const int kernel_feature_count;

#endif
