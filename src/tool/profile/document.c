#include "tool/profile/document.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/output_name.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DUMP_FLAGS = JSON_REAL_PRECISION(9) };

static const unsigned char page_head[] = {
#include "pages/head.html.inc"
    0};
static const unsigned char profile_script[] = {
#include "pages/profile.js.inc"
    0};
static const unsigned char sweep_script[] = {
#include "pages/sweep.js.inc"
    0};

static const struct {
    const char *format, *maker;
    const unsigned char *script;
} kinds[] = {
    [DOCUMENT_PROFILE] = {"hearth-profile", "mpiexec --profile FILE.json", profile_script},
    [DOCUMENT_SWEEP] = {"hearth-sweep", "hearth sweep --output FILE.json", sweep_script},
};

json_t *document_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    char *ascii = memory_copy_string(text);
    for (char *c = ascii; *c; c++)
        if ((unsigned char)*c > '~')
            *c = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

json_t *document_create(enum document_kind kind, char *const *command)
{
    json_t *words = json_array();
    for (; *command; command++)
        json_array_append_new(words, document_text(*command));
    return json_pack("{ss si so}", "format", kinds[kind].format, "version", DOCUMENT_VERSION,
                     "command", words);
}

static int cannot_write(const char *path)
{
    return fail(MPI_ERR_OTHER, "cannot write %.200s: %s", path, strerror(errno));
}

int output_open(const char *path, FILE **out)
{
    *out = fopen(path, "we");
    return *out ? MPI_SUCCESS : cannot_write(path);
}

int output_close(const char *path, FILE *out)
{
    bool has_failed = ferror(out);
    return fclose(out) != 0 || has_failed ? cannot_write(path) : MPI_SUCCESS;
}

/* In JSON a '<' can only be inside a string. Without any, no text can end the script element. */
static int write_inside_script(const char *text, size_t bytes, void *out)
{
    for (size_t i = 0; i < bytes; i++)
        text[i] == '<' ? fputs("\\u003c", out) : fputc(text[i], out);
    return 0;
}

int document_write(const json_t *document, enum document_kind kind, const char *path)
{
    FILE *out;
    TRY(output_open(path, &out));
    if (output_format_of(path) == OUTPUT_HTML) {
        fprintf(out, "%s<script type=\"application/json\" id=\"data\">", page_head);
        json_dump_callback(document, write_inside_script, out, DUMP_FLAGS | JSON_COMPACT);
        fprintf(out, "</script>\n<script>\n%s</script>", kinds[kind].script);
    } else {
        json_dumpf(document, out, DUMP_FLAGS | JSON_INDENT(1));
    }
    fputc('\n', out);
    return output_close(path, out);
}

/* Some editors add one. */
static void skip_byte_order_mark(FILE *in)
{
    for (const char *mark = "\xef\xbb\xbf"; *mark; mark++) {
        int byte = fgetc(in);
        if (byte != (unsigned char)*mark) {
            ungetc(byte, in);
            return;
        }
    }
}

static int check_format(const json_t *document, enum document_kind kind, const char *path)
{
    const char *format = json_string_value(json_object_get(document, "format"));
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (!format || strcmp(format, kinds[kind].format) != 0 || version < 1)
        return fail(MPI_ERR_ARG, "%.200s is not in the format %s; make one with `%s`", path,
                    kinds[kind].format, kinds[kind].maker);
    if (version > DOCUMENT_VERSION)
        return fail(MPI_ERR_ARG,
                    "%.200s has format version %lld, and this Hearth reads up to %d; upgrade it",
                    path, (long long)version, DOCUMENT_VERSION);
    return MPI_SUCCESS;
}

int document_read(const char *path, enum document_kind kind, json_t **document)
{
    *document = NULL;
    FILE *in = fopen(path, "re");
    if (!in)
        return fail(MPI_ERR_ARG, "cannot read %.200s: %s", path, strerror(errno));
    skip_byte_order_mark(in);
    json_error_t fault;
    *document = json_loadf(in, 0, &fault);
    fclose(in);
    if (!*document)
        return fail(MPI_ERR_ARG, "%.120s, line %d, is not JSON (%.120s); make it with `%s`", path,
                    fault.line, fault.text, kinds[kind].maker);
    return check_format(*document, kind, path);
}
