/* mpiexec's command line. Parsing it changes nothing outside `struct options`. */
#ifndef HEARTH_LAUNCH_OPTIONS_OPTIONS_H
#define HEARTH_LAUNCH_OPTIONS_OPTIONS_H

#include "launch/hosts.h"
#include "launch/place/request.h"
#include "launch/text.h"

#include <stdio.h>

/* One of the sections that colons separate. */
struct program {
    struct strings arguments; /* from the program's name on */
    int count;                /* of ranks; 0 if not given */
    int word_count;           /* --argc, or 0 */
    const char *directory, *search_path;
    struct strings variables; /* NAME=VALUE; a later one overrides an earlier */
};

enum action { ACTION_RUN, ACTION_HELP, ACTION_VERSION, ACTION_DRAW, ACTION_CSV };
enum tag_style { TAG_NONE, TAG_RANK, TAG_RANK_AND_STREAM };
enum { NO_RANK = -1 };

struct options {
    enum action action;
    struct program *programs;
    int program_count;
    struct strings variables; /* for every program, and for the launcher itself */

    struct hosts hosts;
    int ranks_per_host, universe_size; /* 0 if not given */

    struct placement_request placement;
    bool reports_bindings;
    struct strings profiles; /* the files to write */

    double timeout; /* in seconds; 0 for none */
    int stdin_rank;
    enum tag_style tag_style;
    bool merges_streams;
    const char *output_files[2]; /* for stdout and stderr, with %r for the rank; or NULL */

    bool is_in_config_file;
    struct strings owned; /* what options_free frees */
};

/* `words` follow the launcher's name, end with NULL, and outlive the options. Returns an error
 * class; either way options_free releases them. */
int options_parse(struct options *options, char **words);
void options_free(struct options *options);

/* The number of ranks, or 0 if that is left to the placement. */
int options_size(const struct options *options);

/* Takes the value of --timeout. Returns an error class. */
int options_read_timeout(struct options *options, const char *text);

void options_write_help(FILE *out);

#endif
