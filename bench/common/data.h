/* The bytes that benchmarks send. Each round's differ, so a stale or missing message is noticed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t stamp_of(long round, int sender)
{
    return (uint64_t)round * 0x9e3779b97f4a7c15 + (uint64_t)sender * 0x100000001 + 1;
}

static inline void data_write(char *data, size_t bytes, uint64_t stamp)
{
    size_t at = 0;
    for (; at + sizeof stamp <= bytes; at += sizeof stamp, stamp++)
        memcpy(data + at, &stamp, sizeof stamp);
    for (; at < bytes; at++)
        data[at] = (char)stamp;
}

static inline bool data_is(const char *data, size_t bytes, uint64_t stamp)
{
    uint64_t word, difference = 0;
    size_t at = 0;
    for (; at + sizeof word <= bytes; at += sizeof word, stamp++) {
        memcpy(&word, data + at, sizeof word);
        difference |= word ^ stamp;
    }
    for (; at < bytes; at++)
        difference |= (uint8_t)(data[at] ^ stamp);
    return difference == 0;
}

/* How many messages a stream has in flight: 64 small ones, or about 4 MiB. */
enum { MOST_IN_FLIGHT = 64, BYTES_IN_FLIGHT = 4 << 20 };

static inline int messages_in_flight(size_t bytes)
{
    if (bytes <= BYTES_IN_FLIGHT / MOST_IN_FLIGHT)
        return MOST_IN_FLIGHT;
    return bytes < BYTES_IN_FLIGHT ? (int)(BYTES_IN_FLIGHT / bytes) : 1;
}
