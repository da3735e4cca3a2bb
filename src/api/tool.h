/* The tool interface's conventions for results. */
#ifndef HEARTH_API_TOOL_H
#define HEARTH_API_TOOL_H

#include "api/call.h"
#include "runtime/tool.h"

#include <string.h>

/* A tool passes a null pointer for what it does not want to know. */
#define TOOL_TELL(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

static inline int tool_check_pointer(const void *pointer)
{
    TRY(tool_check_open());
    return pointer ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

/* For a call whose only result is a number. */
static inline int tool_answer(int *result, int value)
{
    TRY(tool_check_pointer(result));
    *result = value;
    return MPI_SUCCESS;
}

/* Writes as much of the text as fits in *length bytes. Sets *length to the bytes written, with the
 * terminator; or, if there is no buffer, to the bytes that all of it needs. */
static inline void tool_tell_string(char *buffer, int *length, const char *text)
{
    if (!length)
        return;
    int needed = (int)strlen(text) + 1;
    if (!buffer || *length <= 0) {
        *length = needed;
        return;
    }
    *length = (int)min64(*length, needed);
    memcpy(buffer, text, *length - 1);
    buffer[*length - 1] = '\0';
}

#endif
