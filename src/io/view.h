/* A view: the bytes of a file that a rank sees, as one stream.
 *
 *     file     | displacement |  tile 0   |  tile 1   | ...      an *offset* counts these bytes
 *                              .##..###.   .##..###.
 *     stream                    01  234     56  789              a *position* counts these
 *
 * Both count bytes as they are stored, which another representation may size differently. */
#ifndef HEARTH_IO_VIEW_H
#define HEARTH_IO_VIEW_H

#include "io/representation.h"

struct view {
    int64_t displacement;
    struct datatype *etype, *filetype; /* as the program gave them */
    const struct representation *representation;
    struct datatype *tile; /* the filetype as it lies in the file */
    int64_t etype_bytes;
    int64_t mean_piece_bytes;
    uint64_t edge_bits; /* the OR of the offsets where fragments begin and end */
    bool is_ascending;  /* every byte of the stream lies after the one before it */
};

/* These return an error class. A view that failed needs no view_destroy. */
int view_create(struct view *view, int64_t displacement, struct datatype *etype,
                struct datatype *filetype, const struct representation *representation,
                bool is_writable);
void view_destroy(struct view *view);

/* The position of an etype, if it and the `bytes` from there on have valid offsets. */
int view_locate(const struct view *view, int64_t etypes, int64_t bytes, int64_t *position);

int64_t view_offset_at(const struct view *view, int64_t position);

/* In an ascending view, how many of the `bytes` from `position` on lie before `offset`. */
int64_t view_bytes_before(const struct view *view, int64_t position, int64_t bytes, int64_t offset);

/* How many etypes begin before `offset`. */
int64_t view_etypes_before(const struct view *view, int64_t offset);

/* As datatype_fragments, with offsets for displacements. */
int view_fragments(const struct view *view, int64_t position, int64_t bytes,
                   struct datatype_fragment *fragments, int room, int64_t *covered);

#endif
