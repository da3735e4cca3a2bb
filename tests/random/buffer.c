#include "buffer.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 64, PAGE_BYTES = 4 * KIB, RETIRED_BYTE = 0xdd };

static void *allocate_raw(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        wrong(strand.label, "no memory for %zu bytes", bytes);
    return memory;
}

void *content_of(uint64_t key, size_t bytes)
{
    size_t count = bytes / sizeof(uint64_t) + 1;
    uint64_t *words = allocate_raw(count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = mix(key, i);
    return words;
}

/* Any alignment that the element allows, and now and then that of a page. */
static size_t draw_lead(const char *memory, struct element element, size_t slack)
{
    size_t to_boundary = -(uintptr_t)(memory + GUARD_BYTES) % slack;
    size_t anywhere = below(OWN, slack / element.width) * element.width;
    return GUARD_BYTES + (one_in(OWN, 3) ? to_boundary : anywhere);
}

struct buffer *buffer_with_layout(struct layout layout, struct element element, size_t items)
{
    struct buffer *buffer = allocate(1, sizeof *buffer);
    size_t span = items * layout.extent, slack = span < PAGE_BYTES ? GUARD_BYTES : PAGE_BYTES;
    *buffer = (struct buffer){layout, .count = (int)items, .bytes = span + slack + 2 * GUARD_BYTES,
                              .is_from_mpi = one_in(OWN, 3)};
    if (buffer->is_from_mpi)
        MPI_Alloc_mem((MPI_Aint)buffer->bytes, MPI_INFO_NULL, &buffer->memory);
    else
        buffer->memory = allocate_raw(buffer->bytes);
    buffer->image = allocate_raw(buffer->bytes);
    buffer->data = buffer->memory + draw_lead(buffer->memory, element, slack);
    /* Backgrounds differ, so that a gap or a guard that is copied along shows. */
    int background = (int)below(OWN, 256);
    memset(buffer->memory, background, buffer->bytes);
    memset(buffer->image, background, buffer->bytes);
    return buffer;
}

struct buffer *buffer_plain(struct amount amount)
{
    return buffer_with_layout(layout_plain(amount.element), amount.element, amount.count);
}

struct buffer *buffer_new(struct amount amount)
{
    struct layout layout = layout_draw(OWN, amount);
    return buffer_with_layout(layout, amount.element, amount_bytes(amount) / layout.item_bytes);
}

struct buffer *buffer_holding(struct amount amount, uint64_t key)
{
    struct buffer *buffer = buffer_new(amount);
    buffer_load(buffer, 0, key, amount_bytes(amount));
    return buffer;
}

static char *image_of_data(const struct buffer *buffer)
{
    return buffer->image + (buffer->data - buffer->memory);
}

void buffer_expect_bytes(struct buffer *buffer, size_t item, const void *packed, size_t bytes)
{
    const struct layout *layout = &buffer->layout;
    layout_scatter(layout, image_of_data(buffer) + item * layout->extent, packed, bytes);
}

void buffer_expect(struct buffer *buffer, size_t item, uint64_t key, size_t bytes)
{
    void *content = content_of(key, bytes);
    buffer_expect_bytes(buffer, item, content, bytes);
    free(content);
}

void buffer_load(struct buffer *buffer, size_t item, uint64_t key, size_t bytes)
{
    void *content = content_of(key, bytes);
    layout_scatter(&buffer->layout, buffer->data + item * buffer->layout.extent, content, bytes);
    buffer_expect_bytes(buffer, item, content, bytes);
    free(content);
}

void expect_same_bytes(struct label label, const char *what, const void *seen, const void *wanted,
                       size_t bytes, ptrdiff_t first_offset)
{
    strand.tally.bytes_checked += bytes;
    if (bytes == 0 || memcmp(seen, wanted, bytes) == 0)
        return;
    const unsigned char *have = seen, *want = wanted;
    size_t first = 0, differing = 0;
    for (size_t i = bytes; i-- > 0;)
        if (have[i] != want[i]) {
            first = i;
            differing++;
        }
    wrong(label, "byte %td of %s is 0x%02x, not 0x%02x; %zu of %zu bytes differ",
          (ptrdiff_t)first + first_offset, what, have[first], want[first], differing, bytes);
}

void buffer_check(struct buffer *buffer, struct label label)
{
    static const char *const descriptions[2][2] = {
        {"a plain buffer from malloc", "a plain buffer from MPI_Alloc_mem"},
        {"a derived buffer from malloc", "a derived buffer from MPI_Alloc_mem"}};
    if (!buffer)
        return;
    struct run open = buffer->unspecified;
    memcpy(image_of_data(buffer) + open.offset, buffer->data + open.offset, open.bytes);
    expect_same_bytes(label, descriptions[buffer->layout.is_derived][buffer->is_from_mpi],
                      buffer->memory, buffer->image, buffer->bytes, buffer->memory - buffer->data);
}

void buffer_retire(struct buffer *buffer, struct label label)
{
    if (!buffer)
        return;
    buffer_check(buffer, label);
    /* If the library still reads the buffer, some receiver gets these bytes. */
    memset(buffer->memory, RETIRED_BYTE, buffer->bytes);
    __asm__ volatile("" : : "r"(buffer->memory) : "memory");
    if (buffer->is_from_mpi)
        MPI_Free_mem(buffer->memory);
    else
        free(buffer->memory);
    layout_free(&buffer->layout);
    free(buffer->image);
    free(buffer);
}
