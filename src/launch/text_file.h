/* Rank, host and configuration files, as people save them. */
#ifndef HEARTH_LAUNCH_TEXT_FILE_H
#define HEARTH_LAUNCH_TEXT_FILE_H

/* Takes a line that it may change but not keep. Returns an error class. */
typedef int line_reader(void *context, char *line);

/* Calls `read_line` for each line that is neither blank nor a comment, without the spaces around it
 * or a byte-order mark. A line that ends in a backslash is joined to the next. `kind` names the
 * file in errors, which gain the line's number. Returns an error class. */
int text_file_read(const char *kind, const char *path, line_reader *read_line, void *context);

#endif
