/* The `hearth` program. To add a subcommand, declare it here and give it a row in commands.c. */
#ifndef HEARTH_TOOL_COMMANDS_COMMANDS_H
#define HEARTH_TOOL_COMMANDS_COMMANDS_H

/* Each takes the words after its own name, up to a NULL, and returns the exit status. */
int hearth(char **words);

/* Settings are loaded, and --help is answered, before these are called. */
int hearth_info(char **words);
int hearth_probe(char **words);
int hearth_deadlock(char **words);
int hearth_findings(char **words);
int hearth_status(char **words);
int hearth_top(char **words);
int hearth_sweep(char **words);
int hearth_suggest(char **words);
int hearth_report(char **words);
int hearth_compare(char **words);
int hearth_profile(char **words);
int hearth_exec(char **words);
int hearth_machine(char **words);

/* If the next word is `name`, takes its value, given after a space or an equals sign. */
const char *hearth_take_option(char ***words, const char *name);

/* Reads "INPUT [--output FILE]", and leaves *output alone without that. Returns 0, or the status of
 * its refusal. */
int hearth_take_files(const char *subcommand, char **words, const char **input,
                      const char **output);

/* Says that a subcommand cannot use `word`, or needs more if that is NULL. Returns the status. */
int hearth_refuse(const char *subcommand, const char *word);

/* machine_read, but quicker, since it may change the environment. */
struct machine;
int hearth_read_machine(struct machine *machine);

#endif
