#include "check/files.h"

#include "base/memory.h"
#include "check/collectives.h"
#include "check/finding.h"

#include <stdlib.h>

struct file_notes {
    struct comm_extension extension;
    const struct site *opened_at;
    /* For comparing collective calls, or NULL. The file's own has collectives in the background. */
    struct comm *comm;
    struct list requests, split;
};

static struct file_notes *notes_of(const struct file *file)
{
    return (struct file_notes *)file->comm->extensions[COMM_CHECKS];
}

static void destroy_notes(struct comm_extension *extension)
{
    struct file_notes *notes = (struct file_notes *)extension;
    buffers_abandon_scope(&notes->requests);
    buffers_abandon_scope(&notes->split);
    if (notes->comm)
        comm_release(notes->comm);
    free(notes);
}

void files_adopt(struct file *file, const struct site *site)
{
    struct file_notes *notes = memory_new(sizeof *notes);
    *notes = (struct file_notes){{destroy_notes},
                                 site,
                                 collectives_make_comm(file->comm),
                                 LIST_EMPTY_AT(notes->requests),
                                 LIST_EMPTY_AT(notes->split)};
    file->comm->extensions[COMM_CHECKS] = &notes->extension;
}

struct list *files_scope(struct file *file, bool is_split)
{
    return is_split ? &notes_of(file)->split : &notes_of(file)->requests;
}

void files_check_collective(struct file *file, const struct site *site, const char *terms,
                            bool blocks)
{
    if (notes_of(file)->comm)
        collectives_check_terms(notes_of(file)->comm, site, terms, blocks);
}

void files_check_types(const struct file *file, const struct datatype *type, int64_t bytes,
                       const struct site *site)
{
    const struct datatype *etype = file->view.etype;
    if (etype->size == 0 || bytes % etype->size != 0 /* an error */ ||
        etype->basic == datatype_predefined(MPI_BYTE))
        return;
    struct digest in_memory = digest_of(type, bytes), in_view = digest_of(etype, bytes);
    if (digests_match(&in_memory, &in_view))
        return;
    struct finding finding = {0};
    finding_add_actor(&finding, own_peer, -1, site, " has %s where the view has %s",
                      digest_describe(&in_memory).text, digest_describe(&in_view).text);
    finding_post(&finding, RULE_FILE_TYPE,
                 "Read and write the predefined types of the view's etype, or set a view whose "
                 "etype is MPI_BYTE, which matches anything.",
                 "%s is accessed with other types than its view has", file->comm->name);
}

void files_check_idle(struct file *file, const struct site *site)
{
    const struct site *pending = buffers_site_in_scope(&notes_of(file)->requests);
    if (!pending)
        pending = buffers_site_in_scope(&notes_of(file)->split);
    if (!pending)
        return;
    struct finding finding = {0};
    finding_add_actor(&finding, own_peer, -1, pending, " has not been completed");
    finding_add_actor(&finding, own_peer, -1, site, " needs it to be");
    finding_post(&finding, RULE_FILE_PENDING,
                 "Complete a file's requests and its split collective before you close it, sync "
                 "it, or change its view or size.",
                 "an access to %s is still pending", file->comm->name);
}

void files_check_none_is_left(const char *call)
{
    for (uintptr_t index = OBJECT_FIRST_INDEX; index < object_index_end(); index++) {
        const struct file *file = object_find(index, OBJECT_FILE);
        if (!file)
            continue;
        struct finding finding = {0};
        finding_add_actor(&finding, own_peer, -1, notes_of(file)->opened_at, " opened it");
        finding_post(&finding, RULE_FILE_LEFT, "Close every file with MPI_File_close first.",
                     "rank %d reached %s with %s still open", peer_rank_in_job(own_peer), call,
                     file->comm->name);
    }
}
