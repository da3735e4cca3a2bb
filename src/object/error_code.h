/* What error codes mean. The library's own codes are the classes themselves; the program may add
 * classes and codes above MPI_ERR_LASTCODE. Functions that return int return an error class. */
#ifndef HEARTH_OBJECT_ERROR_CODE_H
#define HEARTH_OBJECT_ERROR_CODE_H

#include <mpi.h>
#include <stdbool.h>

/* False if there is no such code. */
bool error_code_class(int code, int *error_class);
/* The constant's name in mpi.h, or NULL for any other code. */
const char *error_code_name(int code);
/* What the code means in general; "" if nobody has said. */
void error_code_text(int code, char text[MPI_MAX_ERROR_STRING]);

/* The value of MPI_LASTUSEDCODE. */
const int *error_code_last_class(void);

int error_code_add_class(int *error_class);
int error_code_add(int error_class, int *code);
int error_code_set_text(int code, const char *text);
int error_code_remove_class(int error_class);
int error_code_remove(int code);
int error_code_remove_text(int code);

#endif
