/* The table of options. To add one, add a field to `struct options`, and a function and a row to
 * table.c. */
#ifndef HEARTH_LAUNCH_OPTIONS_TABLE_H
#define HEARTH_LAUNCH_OPTIONS_TABLE_H

#include "launch/options/options.h"

struct option {
    /* Separated by spaces. On a command line each may have one dash or two. */
    const char *names;
    /* A word for each value. "[=WORD]" is one that can only follow an equals sign, and is NULL if
     * left out; "NAME VALUE" may also be given as NAME=VALUE, and the second is then NULL. */
    const char *values;
    /* Returns an error class. NULL for what means nothing on one machine. */
    int (*apply)(struct options *options, char **values);
    /* NULL keeps the option out of --help. A row with no names is a heading there. */
    const char *help;
};

/* Starts the heading of the options that a profile records. */
#define PLACEMENT_HEADING "Placement"

extern const struct option option_table[];
extern const int option_count;

/* The program whose options are being read. */
static inline struct program *options_program(struct options *options)
{
    return &options->programs[options->program_count - 1];
}

/* Has options_free free the text, and returns it. */
char *options_own(struct options *options, char *text);

/* The request that a placement option goes to: the job's, or after a colon the program's. */
struct placement_request *options_placement(struct options *options);

/* Takes over the text, and keeps it unless it has it already. */
void options_warn(struct options *options, char *text);
/* The `apply` of an option that would change something here, but is not followed. */
int options_not_followed(struct options *options, char **values);

/* Reads options, programs and colons. Returns an error class. */
int options_read_words(struct options *options, char **words);
/* Ends the current section if it has a program. */
void options_next_program(struct options *options);
int options_read_config_file(struct options *options, const char *path);
/* Open MPI's files of parameters and variables; `paths` are separated by commas. */
int options_read_tune_files(struct options *options, const char *paths);

#endif
