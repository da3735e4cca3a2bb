/* A quick hash, for telling things apart where nobody chooses them to collide. */
#ifndef HEARTH_BASE_HASH_H
#define HEARTH_BASE_HASH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_add_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ hash >> 29;
}

static inline uint64_t hash_add_bytes(uint64_t hash, const void *data, size_t bytes)
{
    const char *at = data;
    uint64_t word, tail = 0;
    for (; bytes >= sizeof word; at += sizeof word, bytes -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_add_word(hash, word);
    }
    memcpy(&tail, at, bytes);
    return hash_add_word(hash, tail);
}

static inline uint64_t hash_add_text(uint64_t hash, const char *text)
{
    return hash_add_bytes(hash, text, strlen(text));
}

#endif
