#include "tool/commands/kernel_features.h"

#include "base/compiler.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <numaif.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static int outcome(long result)
{
    return result < 0 ? errno : 0;
}

static int outcome_of_opening(long fd)
{
    return fd < 0 ? errno : close((int)fd);
}

static int try_memory_file(void)
{
    return outcome_of_opening(memfd_create("trial", MFD_CLOEXEC));
}

/* A child reads its parent, which Yama allows only by invitation, as it does between ranks. */
static int try_cross_copy(void)
{
    static char byte;
    struct iovec piece = {&byte, sizeof byte};
    prctl(PR_SET_PTRACER, getpid());
    signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0)
        _exit(outcome(process_vm_readv(getppid(), &piece, 1, &piece, 1, 0)));
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static int try_binding(void)
{
    cpu_set_t mask[8];
    if (sched_getaffinity(0, sizeof mask, mask) != 0)
        return errno;
    return outcome(sched_setaffinity(0, sizeof mask, mask));
}

static int try_memory_policy(void)
{
    return outcome(set_mempolicy(MPOL_DEFAULT, NULL, 0));
}

static int try_page_query(void)
{
    int node = 0;
    void *page = &node;
    return outcome(move_pages(0, 1, &page, NULL, &node, 0));
}

static int try_io_uring(void)
{
    struct io_uring_params parameters = {0};
    return outcome_of_opening(syscall(SYS_io_uring_setup, 1, &parameters));
}

const struct kernel_feature kernel_features[] = {
    {"nameless shared memory", try_memory_file, "no job can run"},
    {"cross-process copy", try_cross_copy, "large messages are copied twice"},
    {"CPU binding", try_binding, "--map-by and --bind-to fail"},
    {"NUMA memory policy", try_memory_policy, "memory lies where it is first touched"},
    {"NUMA page query", try_page_query, "where pages lie cannot be checked"},
    {"io_uring", try_io_uring, "files are read and written without it"},
};

const int kernel_feature_count = LENGTH_OF(kernel_features);
