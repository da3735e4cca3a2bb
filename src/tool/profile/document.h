/* Results as JSON, and as one HTML file that holds the JSON and the script that draws it. */
#ifndef HEARTH_TOOL_PROFILE_DOCUMENT_H
#define HEARTH_TOOL_PROFILE_DOCUMENT_H

#include <jansson.h>
#include <stdio.h>

/* Later releases may add members. They raise the version only if one changes its meaning. */
enum { DOCUMENT_VERSION = 1 };
enum document_kind { DOCUMENT_PROFILE, DOCUMENT_SWEEP };

/* With its format, its version and the user's command, which ends with NULL. */
json_t *document_create(enum document_kind kind, char *const *command);

/* Unlike json_string, it takes any bytes. */
json_t *document_text(const char *text);

/* These return an error class. */
int document_write(const json_t *document, enum document_kind kind, const char *path);
int document_read(const char *path, enum document_kind kind, json_t **document);

/* For other formats. */
int output_open(const char *path, FILE **out);
int output_close(const char *path, FILE *out);

#endif
