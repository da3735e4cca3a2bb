/* Host lists and host files. They may name only this machine, and give it a number of slots. */
#ifndef HEARTH_LAUNCH_HOSTS_H
#define HEARTH_LAUNCH_HOSTS_H

struct hosts {
    int entries;
    int slots; /* an entry that gives no number counts as one */
};

/* These return an error class. They read /etc/hosts, and ask no network. */
int host_check(const char *name);
/* "localhost:2,localhost" */
int hosts_add_list(struct hosts *hosts, const char *list);
/* Lines such as "localhost:2" or "localhost slots=2". */
int hosts_add_file(struct hosts *hosts, const char *path);

#endif
