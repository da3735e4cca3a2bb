#include "launch/abi.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "launch/abi_program.h"
#include "launch/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum abi { ABI_AUTO, ABI_STANDARD, ABI_MPICH, ABI_OPENMPI, ABI_NONE }; /* as in abi.def */

static const struct {
    const char *word, *library;
} abis[] = {
    [ABI_STANDARD] = {"standard", "libmpi_abi.so.1"},
    [ABI_MPICH] = {"mpich", "hearth/mpich/libmpi.so.12"},
    [ABI_OPENMPI] = {"openmpi", "hearth/openmpi/libmpi.so.40"},
};

#define REDIRECT_LIBRARY "hearth/libredirect.so"
#define TLS_RESERVE "glibc.rtld.optional_static_tls="

/* These run the program that follows their options. Any other may be a driver, which runs what it
 * likes whatever its arguments are. */
#define WRAPPERS                                                                                   \
    "env|gdb|valgrind|numactl|taskset|chrt|nice|nohup|setsid|stdbuf|time|timeout|strace"

/* A driver may have another MPI's program among its first arguments. */
enum { WORDS_EXAMINED = 16, DESCENDANT_DEPTH = 8 };

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *value_of(char *const environment[], const char *name)
{
    for (; *environment; environment++)
        if (starts_with(*environment, name) && (*environment)[strlen(name)] == '=')
            return *environment + strlen(name) + 1;
    return NULL;
}

/* PREFIX/lib, for a running PREFIX/bin/mpiexec. */
static const char *library_folder(void)
{
    static char folder[PATH_MAX / 2];
    if (!*folder && readlink("/proc/self/exe", folder, sizeof folder - sizeof "/lib") > 0) {
        for (int level = 0; level < 2 && strrchr(folder, '/'); level++)
            *strrchr(folder, '/') = '\0';
        memcpy(folder + strlen(folder), "/lib", sizeof "/lib");
    }
    return folder;
}

static const char *own_file(const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", library_folder(), name);
    return path;
}

/* Looks for `name` in folders separated by colons. */
static bool search(const char *folders, const char *name, char path[PATH_MAX])
{
    while (folders && *folders) {
        int length = (int)strcspn(folders, ":");
        if (snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

static bool are_one_file(const char *path, const char *other_path)
{
    struct stat file, other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}

/* Whether the loader, left alone, finds the program's MPI library in this installation. */
static bool finds_own_library(const struct abi_program *program, char *const environment[])
{
    const char *name = program->mpi_library;
    char found[PATH_MAX], own[PATH_MAX];
    return (search(program->runpath ? NULL : program->rpath, name, found) ||
            search(value_of(environment, "LD_LIBRARY_PATH"), name, found) ||
            search(program->runpath, name, found)) &&
           are_one_file(found, own_file(name, own));
}

struct invocation {
    char *const *argv, *const *environment;
    const char *folder; /* that it runs in */
};

static bool find_program(const struct invocation *invocation, const char *word, char path[PATH_MAX])
{
    if (!strchr(word, '/') && search(value_of(invocation->environment, "PATH"), word, path))
        return access(path, X_OK) == 0;
    struct stat file;
    return snprintf(path, PATH_MAX, "%s/%s", *word == '/' ? "" : invocation->folder, word) <
               PATH_MAX &&
           stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

/* Whether a wrapper's argument is sure not to be its program, nor to change which file that is or
 * what it loads. */
static bool is_plain_option(const struct invocation *invocation, int index)
{
    const char *word = invocation->argv[index], *before = invocation->argv[index - 1];
    char path[PATH_MAX];
    if (starts_with(word, "-C") || starts_with(word, "--chdir") || starts_with(word, "-S") ||
        starts_with(word, "--split") || starts_with(word, "PATH=") || strstr(word, "LD_"))
        return false;
    return *word == '-' || (!find_program(invocation, word, path) &&
                            (*before == '-' || strchr(word, '=') || isdigit((unsigned char)*word)));
}

/* The index of the word that runs once the wrappers have done their part. */
static int skip_wrappers(const struct invocation *invocation)
{
    int index = 0;
    while (invocation->argv[index] && text_is_one_of(base_name(invocation->argv[index]), WRAPPERS))
        for (index++; invocation->argv[index] && is_plain_option(invocation, index);)
            index++;
    return index;
}

/* What the files named in a command show. */
struct abi_survey {
    const char *native, *embedding; /* the program that runs, if it is such a one */
    const char *foreign;            /* any word that is a program for another MPI */
};

/* The program that a word names, or NULL. The latest stays open, since the plan and then the start
 * ask about the same one. */
static const struct abi_program *program_named(const struct invocation *invocation,
                                               const char *word)
{
    static struct abi_program program;
    static char *open_path;
    char path[PATH_MAX];
    if (*word == '-' || !find_program(invocation, word, path))
        return NULL;
    if (open_path && strcmp(path, open_path) == 0)
        return &program;
    if (open_path)
        abi_program_close(&program);
    free(open_path);
    open_path = abi_program_open(path, &program) ? memory_copy_string(path) : NULL;
    return open_path ? &program : NULL;
}

static void survey_word(const struct invocation *invocation, const char *word, bool runs,
                        struct abi_survey *survey)
{
    const struct abi_program *program = program_named(invocation, word);
    if (!program)
        return;
    if (program->mpi_library && !finds_own_library(program, invocation->environment))
        survey->foreign = word;
    else if (runs && program->mpi_library)
        survey->native = word;
    else if (runs && abi_program_embeds_mpi(program))
        survey->embedding = word;
}

static struct abi_survey survey_command(const struct invocation *invocation)
{
    struct abi_survey survey = {0};
    int running = skip_wrappers(invocation);
    for (int i = running; invocation->argv[i] && i < running + WORDS_EXAMINED; i++)
        survey_word(invocation, invocation->argv[i], i == running, &survey);
    return survey;
}

bool abi_needs_openmp(char *const argv[], char *const environment[], const char *folder)
{
    struct invocation invocation = {argv, environment, folder ? folder : "."};
    for (int i = 0; argv[i] && i < WORDS_EXAMINED; i++) {
        const struct abi_program *program = program_named(&invocation, argv[i]);
        /* What follows the MPI program is only its arguments. */
        if (program && (program->needs_openmp || program->mpi_library))
            return program->needs_openmp;
    }
    return false;
}

/* Whether the command is `env` dropping the variable that the substitution depends on. */
static bool drops_redirection(char *const argv[], const char *program)
{
    if (strcmp(base_name(argv[0]), "env") != 0)
        return false;
    for (argv++; *argv && *argv != program; argv++)
        if (!strcmp(*argv, "-i") || !strcmp(*argv, "-") || starts_with(*argv, "--ignore-env") ||
            strstr(*argv, "LD_AUDIT"))
            return true;
    return false;
}

PRINTF_LIKE(2) static void assign(struct abi_variables *variables, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&variables->assignments[variables->count++], format, arguments) < 0)
        die("out of memory");
    va_end(arguments);
}

/* Adds an item to a variable that holds a list. */
static void extend(struct abi_variables *variables, char *const environment[], const char *name,
                   char separator, const char *item)
{
    const char *old = value_of(environment, name);
    if (!old || !*old)
        assign(variables, "%s=%s", name, item);
    else if (!strstr(old, item))
        assign(variables, "%s=%s%c%s", name, old, separator, item);
}

/* The first redirection in the list decides, and another Hearth's may have been inherited. */
static void redirect_first(struct abi_variables *variables, char *const environment[],
                           const char *library)
{
    const char *old = value_of(environment, "LD_AUDIT");
    if (!old || !starts_with(old, library))
        assign(variables, "LD_AUDIT=%s%s%s", library, old && *old ? ":" : "", old ? old : "");
}

/* Preloading also serves a program that names no MPI library at all. */
static int force(enum abi abi, char *const environment[], struct abi_variables *variables)
{
    char library[PATH_MAX];
    if (access(own_file(abis[abi].library, library), R_OK) != 0)
        return fail(MPI_ERR_OTHER, "the %s ABI needs %s; build Hearth without DROP_IN=no",
                    abis[abi].word, library);
    assign(variables, "HEARTH_ABI=%s", abis[abi].word);
    /* The loader splits LD_PRELOAD at spaces too, so the redirection supplies the folder. */
    extend(variables, environment, "LD_PRELOAD", ':', base_name(library));
    extend(variables, environment, "ASAN_OPTIONS", ':', "verify_asan_link_order=0");
    return MPI_SUCCESS;
}

int abi_choose(char *const argv[], char *const environment[], const char *folder,
               struct abi_variables *variables)
{
    variables->count = 0;
    enum abi abi = (enum abi)setting_in(environment, &settings.abi);
    if (abi == ABI_NONE)
        return MPI_SUCCESS;
    struct abi_survey survey =
        survey_command(&(struct invocation){argv, environment, folder ? folder : "."});
    if (survey.embedding)
        return fail(MPI_ERR_OTHER,
                    "%s has another MPI linked into it, so each copy would run alone as rank 0; "
                    "link it to a shared MPI library, or use that MPI's launcher",
                    survey.embedding);
    if (survey.foreign && drops_redirection(argv, survey.foreign))
        return fail(MPI_ERR_OTHER,
                    "env drops LD_AUDIT, so %s would load another MPI and each copy would run "
                    "alone as rank 0; put 'hearth exec' just before the program",
                    survey.foreign);
    char redirect[PATH_MAX];
    if (survey.native && !survey.foreign && abi <= ABI_STANDARD)
        return MPI_SUCCESS;
    bool can_redirect = access(own_file(REDIRECT_LIBRARY, redirect), R_OK) == 0;
    if (abi > ABI_STANDARD || (abi == ABI_STANDARD && can_redirect))
        TRY(force(abi, environment, variables));
    if (!can_redirect)
        return MPI_SUCCESS;
    redirect_first(variables, environment, redirect);
    /* With this most programs need no restart: see compat/redirect/process.c. */
    const char *tunables = value_of(environment, "GLIBC_TUNABLES");
    if (!tunables || !strstr(tunables, TLS_RESERVE))
        extend(variables, environment, "GLIBC_TUNABLES", ':', TLS_RESERVE "1536");
    /* In an audited process glibc's clean-up for leak checkers frees memory that it must not. */
    extend(variables, environment, "VALGRIND_OPTS", ' ', "--run-libc-freeres=no");
    return MPI_SUCCESS;
}

/* In doubt it is not: a false alarm would end a healthy job. */
static bool is_other_mpi(const char *path)
{
    const char *name = base_name(path);
    bool has_mpi_name = starts_with(name, "libmpi.so") || starts_with(name, "libmpich.so") ||
                        starts_with(name, "libmpi_abi.so") || starts_with(name, "libmpi-");
    char own[PATH_MAX];
    struct abi_program library;
    if (!has_mpi_name || are_one_file(path, own_file(abis[ABI_STANDARD].library, own)) ||
        !abi_program_open(path, &library))
        return false;
    bool is_other = !abi_program_mentions(&library, "HEARTH_JOB");
    abi_program_close(&library);
    return is_other;
}

static FILE *open_process_file(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, pid, name);
    return fopen(path, "re");
}

static int check_mappings(pid_t pid)
{
    FILE *mappings = open_process_file(pid, "maps");
    if (!mappings)
        return MPI_SUCCESS;
    int error = MPI_SUCCESS;
    char line[PATH_MAX];
    while (!error && fgets(line, sizeof line, mappings)) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (path && strstr(line, " r-xp ") && is_other_mpi(path))
            error = fail(MPI_ERR_OTHER,
                         "the program has loaded another MPI, %s, so each copy would run alone as "
                         "rank 0; let LD_AUDIT reach it, or put 'hearth exec' just before it",
                         path);
    }
    fclose(mappings);
    return error;
}

static int check_family(pid_t pid, int depth) // NOLINT(misc-no-recursion): bounded by depth
{
    TRY(check_mappings(pid));
    FILE *children = depth < DESCENDANT_DEPTH ? open_process_file(pid, "children") : NULL;
    if (!children)
        return MPI_SUCCESS;
    int error = MPI_SUCCESS;
    char word[16];
    while (!error && fscanf(children, "%15s", word) == 1)
        error = check_family((pid_t)strtol(word, NULL, 10), depth + 1);
    fclose(children);
    return error;
}

int abi_check_process(pid_t pid, char *const environment[])
{
    return setting_in(environment, &settings.abi) == ABI_NONE ? MPI_SUCCESS : check_family(pid, 0);
}
