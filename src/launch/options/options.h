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
    struct strings variables;            /* NAME=VALUE; a later one overrides an earlier */
    struct placement_request *placement; /* its own, after a colon; or NULL */
};

enum action { ACTION_RUN, ACTION_HELP, ACTION_VERSION, ACTION_DRAW, ACTION_CSV };
enum tag_style { TAG_NONE, TAG_RANK, TAG_RANK_AND_STREAM };
enum { NO_RANK = -1 };

/* Holds the value of OMP_NUM_THREADS where mpiexec has chosen that, and not the user. */
#define CHOSEN_THREADS_VARIABLE "MPIEXEC_OMP_NUM_THREADS"

struct options {
    enum action action;
    struct program *programs;
    int program_count;
    struct strings
        variables; /* for every program, and for the launcher itself; a name alone unsets */
    struct strings parameters; /* of --mca, as OMPI_MCA_KEY=VALUE; ranks do not get these */

    struct hosts hosts;
    int ranks_per_host, universe_size; /* 0 if not given */

    struct placement_request placement; /* for every program that does not say otherwise */
    bool reports_bindings;
    struct strings placement_words; /* those options as they were typed */

    struct strings profiles; /* the files to write */
    const char *trace;       /* likewise, or NULL */
    int trace_events;        /* 0 if not given */

    double timeout; /* in seconds; 0 for none */
    int stdin_rank;
    enum tag_style tag_style;
    bool merges_streams, stamps_output;
    const char *pid_file;        /* "-" is stdout and "+" stderr; or NULL */
    const char *output_files[2]; /* for stdout and stderr, with %r for the rank; or NULL */

    struct strings warnings; /* for the user, unless is_quiet */
    bool is_quiet;

    bool is_in_config_file, is_in_tune_file;
    struct strings owned; /* what options_free frees */
};

/* `words` follow the launcher's name, end with NULL, and outlive the options. Returns an error
 * class; either way options_free releases them. */
int options_parse(struct options *options, char **words);
void options_free(struct options *options);

/* A request for each program, from the options and the environment; the caller frees them. May add
 * variables and warnings to the options. A spawned job follows no other MPI or scheduler. */
struct placement_request *options_make_requests(struct options *options, bool is_spawned);

/* Takes the value of --timeout. Returns an error class. */
int options_read_timeout(struct options *options, const char *text);

void options_write_help(FILE *out);

#endif
