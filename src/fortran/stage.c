#include "fortran/stage.h"

#include "fortran/binding.h"

#include <stdlib.h>
#include <string.h>

struct stage {
    struct section section;
    size_t bytes;
    bool written;
    char *original; /* what was last copied in or out, if only changes are to be delivered */
    max_align_t data[];
};

typedef void run_visitor(struct stage *stage, char *run, size_t offset, size_t bytes);

static inline void visit_runs(struct stage *stage, run_visitor *visit)
{
    const struct section *section = &stage->section;
    ptrdiff_t position[SECTION_MOST_DIMENSIONS] = {0};
    char *run = section->base;
    for (size_t offset = 0; offset < stage->bytes; offset += section->run) {
        visit(stage, run, offset, section->run);
        for (int d = 0; d < section->rank; d++) {
            const struct dimension *dimension = &section->dimensions[d];
            if (++position[d] < dimension->count) {
                run += dimension->stride;
                break;
            }
            run -= (dimension->count - 1) * dimension->stride;
            position[d] = 0;
        }
    }
}

/* Most runs are one number, for which a call to memcpy costs more than the copy. */
static inline void copy_run(char *to, const char *from, size_t bytes)
{
    if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 4)
        memcpy(to, from, 4);
    else
        memcpy(to, from, bytes);
}

static void copy_in(struct stage *stage, char *run, size_t offset, size_t bytes)
{
    copy_run((char *)stage->data + offset, run, bytes);
}

static void copy_out(struct stage *stage, char *run, size_t offset, size_t bytes)
{
    copy_run(run, (char *)stage->data + offset, bytes);
}

static void copy_changes_out(struct stage *stage, char *run, size_t offset, size_t bytes)
{
    const char *data = (char *)stage->data + offset;
    char *original = stage->original + offset;
    for (size_t i = 0; i < bytes; i++) {
        char byte = data[i];
        if (byte != original[i])
            run[i] = original[i] = byte;
    }
}

void stage_fill(struct stage *stage)
{
    visit_runs(stage, copy_in);
    if (stage->original)
        memcpy(stage->original, stage->data, stage->bytes);
}

void stage_deliver(struct stage *stage)
{
    if (stage->original)
        visit_runs(stage, copy_changes_out);
    else if (stage->written)
        visit_runs(stage, copy_out);
}

struct stage *stage_create(const struct section *section, bool written, bool outlasts_call)
{
    size_t bytes = section_bytes(section);
    bool keeps_original = written && outlasts_call;
    struct stage *stage = allocate(sizeof *stage + bytes * (keeps_original ? 2 : 1));
    stage->section = *section;
    stage->bytes = bytes;
    stage->written = written;
    stage->original = keeps_original ? (char *)stage->data + bytes : NULL;
    stage_fill(stage);
    return stage;
}

void *stage_data(struct stage *stage)
{
    return stage->data;
}

void stage_finish(struct stage *stage)
{
    stage_deliver(stage);
    free(stage);
}

bool stage_is_written(const struct stage *stage)
{
    return stage->written;
}
