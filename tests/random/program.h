/* Random, valid MPI programs that check their own results.
 *
 * A *program* is one or more *strands*, each run by one thread of every rank. A strand is a series
 * of *steps*, such as "rank 3 posts a receive" or "these ranks start an allreduce". Every rank
 * draws the same steps from the same `plan` dice, keeps the same model of what they must do, and
 * makes the calls that are its own. Choices that concern no other rank, such as a datatype or the
 * call that completes a request, come from its `own` dice.
 *
 * Why no program can deadlock, even if no send is buffered: a call may block only for something
 * that other ranks do in the same step or an earlier one. So the ranks that are furthest behind can
 * always finish their step. Nothing else keeps ranks together, and they drift far apart.
 *
 * The rule for writing a step: every rank rolls `plan` equally often, whether or not it takes part.
 */
#ifndef RANDOM_PROGRAM_H
#define RANDOM_PROGRAM_H

#include "dice.h"

#include <mpi.h>

enum { KIB = 1024, MIB = KIB * KIB, MOST_STRANDS = 4, MOST_RANKS = 1024 };

/* messages.c uses the tags below these. A strand adds its index, since it may share a team. */
enum {
    TAG_NEVER_SENT = 1 << 26,
    TAG_EXCHANGE = TAG_NEVER_SENT + MOST_STRANDS,
    TAG_RACE = TAG_EXCHANGE + MOST_STRANDS,
};

/* Which step something belongs to, for reports. */
struct label {
    int step;
    const char *name;
};

struct tally {
    uint64_t operations, bytes_checked;
};

struct strand {
    uint64_t seed; /* the program's */
    int index;
    struct dice plan, own;
    struct label label;
    struct tally tally;
    size_t largest_bytes, bytes_left; /* see amount.c */
    size_t tag_variety;
    MPI_Comm base;   /* all ranks; this strand's alone */
    MPI_Comm aside;  /* the same, and empty between steps */
    MPI_Comm shared; /* all ranks and all strands, or null */
};

struct program_options {
    int most_strands;
    int most_steps;
};

extern int world_rank, world_size;
extern _Thread_local struct strand strand;
#define PLAN (&strand.plan)
#define OWN (&strand.own)

/* Collective over MPI_COMM_WORLD. Adds this rank's work to the tally. */
void program_run(uint64_t seed, const struct program_options *options, struct tally *tally);

/* Reports a wrong result and ends the job. */
_Noreturn void wrong(struct label label, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void expect_equal(struct label label, const char *what, long long seen, long long wanted);

/* Zeroed memory, never NULL. */
void *allocate(size_t count, size_t size);

/* The steps, by the file that has them. */
void step_send(void), step_receive(void), step_transfer(void), step_answer(void), step_burst(void);
void step_complete(void);
void step_exchange(void);
void step_race(void);
void step_decoy(void), step_cancel_send(void), step_cancel_receive(void), step_synchronous(void);
void step_barrier(void), step_movement(void), step_reduction(void);
void step_new_team(void);
void step_epoch(void), windows_finish(void);

#endif
