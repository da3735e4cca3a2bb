#ifndef HEARTH_BASE_SIGNAL_NAME_H
#define HEARTH_BASE_SIGNAL_NAME_H

/* "TERM" for SIGTERM, and "RT" for a signal with no name. glibc has this only from 2.32. */
const char *signal_abbreviation(int number);

#endif
