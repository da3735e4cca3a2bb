/* Small records that go with a program's functions. Nothing tells when the last object that uses
 * one is gone, so they last as long as the process, and equal ones are shared. */
#ifndef HEARTH_COMPAT_CLOSURE_H
#define HEARTH_COMPAT_CLOSURE_H

typedef void any_function(void);

struct closure {
    any_function *function;
    void *context;
    struct closure *next;
};

const struct closure *closure_of(any_function *function, void *context);

/* A *note* attaches a function to any address. The latest counts; NULL if there is none. */
void note_add(void *address, any_function *function);
any_function *note_for(const void *address);

#endif
