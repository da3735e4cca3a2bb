/* Published names, which all of one user's jobs on the machine share.
 *
 * A name is a listening socket, called after the user and the name, on which a thread of the
 * publisher tells each caller the port. So there is no server and no file, and a name cannot
 * outlive its publisher. Functions return an error class. */
#ifndef HEARTH_RUNTIME_NAMES_H
#define HEARTH_RUNTIME_NAMES_H

#include <mpi.h>

int names_publish(const char *service, const char *port);
int names_unpublish(const char *service, const char *port);
int names_look_up(const char *service, char *port);

#endif
