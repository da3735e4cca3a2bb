#include "launch/hosts.h"

#include "base/error.h"
#include "base/memory.h"
#include "launch/text.h"
#include "launch/text_file.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HOST_MOST_SLOTS = 1000000 };

static bool is_own_address(const char *name)
{
    struct in_addr address;
    struct ifaddrs *interfaces;
    if (inet_pton(AF_INET, name, &address) != 1)
        return false;
    bool found = ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (found || getifaddrs(&interfaces) != 0)
        return found;
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
        if (each->ifa_addr && each->ifa_addr->sa_family == AF_INET)
            found |= ((struct sockaddr_in *)each->ifa_addr)->sin_addr.s_addr == address.s_addr;
    freeifaddrs(interfaces);
    return found;
}

/* Either name may lack the other's domain. */
static bool is_own_name(const char *name)
{
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    size_t length = strcspn(name, ".");
    if (strchr(name, '.') && strchr(own, '.'))
        return strcasecmp(name, own) == 0;
    return length == strcspn(own, ".") && strncasecmp(name, own, length) == 0;
}

static bool is_own_host(const char *name)
{
    return text_is_one_of(name, "localhost|localhost.localdomain|::1|+n0") || is_own_name(name) ||
           is_own_address(name);
}

/* Whether /etc/hosts has the name on a line with an address or a name of this machine. */
static bool is_own_alias(const char *name)
{
    FILE *file = fopen("/etc/hosts", "re");
    char *line = NULL, *rest;
    bool found = false;
    for (size_t room = 0; file && !found && getline(&line, &room, file) > 0;) {
        line[strcspn(line, "#")] = '\0';
        const char *address = strtok_r(line, " \t\r\n", &rest);
        bool has_name = false, has_own = false;
        for (const char *word; address && (word = strtok_r(NULL, " \t\r\n", &rest));) {
            has_name |= strcasecmp(word, name) == 0;
            has_own |= is_own_name(word);
        }
        found = has_name && (has_own || is_own_host(address));
    }
    free(line);
    if (file)
        fclose(file);
    return found;
}

int host_check(const char *name)
{
    if (is_own_host(name) || is_own_alias(name))
        return MPI_SUCCESS;
    return fail(MPI_ERR_ARG,
                "'%.80s' is not this machine, and Hearth runs on one machine only; use localhost, "
                "or see docs/clusters.md for running the same program on several",
                name);
}

static int read_slots(const char *text, int *slots)
{
    if (!text_to_number(text, 1, HOST_MOST_SLOTS, slots))
        return fail(MPI_ERR_ARG, "'%.40s' is not a number of slots; give one from 1 to %d", text,
                    HOST_MOST_SLOTS);
    return MPI_SUCCESS;
}

/* NAME or NAME:SLOTS */
static int read_host(char *word, int *slots)
{
    char *colon = strcmp(word, "::1") == 0 ? NULL : strrchr(word, ':');
    *slots = 1;
    if (colon) {
        *colon = '\0';
        TRY(read_slots(colon + 1, slots));
    }
    return host_check(word);
}

static void add_entry(struct hosts *hosts, int slots)
{
    hosts->entries++;
    hosts->slots = (int)min64(hosts->slots + slots, HOST_MOST_SLOTS);
}

int hosts_add_list(struct hosts *hosts, const char *list)
{
    char *copy = memory_copy_string(list), *rest = copy;
    int error = MPI_SUCCESS, slots;
    while (rest && !error)
        if (!(error = read_host(strsep(&rest, ","), &slots)))
            add_entry(hosts, slots);
    free(copy);
    return error;
}

static int read_host_line(void *hosts, char *line)
{
    static const char separators[] = " \t=";
    char *rest;
    int slots;
    line[strcspn(line, "#")] = '\0';
    char *name = strtok_r(line, separators, &rest);
    TRY(read_host(name ? name : line, &slots));
    for (const char *key; (key = strtok_r(NULL, separators, &rest));) {
        const char *value = strtok_r(NULL, separators, &rest);
        if (value && text_is_one_of(key, "slots|slot|cpu|count"))
            TRY(read_slots(value, &slots));
        else if (!value || !text_is_one_of(key, "max_slots|max-slots|ifhn|user|username|port"))
            return fail(MPI_ERR_ARG, "cannot read '%.40s'; write a line like 'localhost slots=4'",
                        key);
    }
    add_entry(hosts, slots);
    return MPI_SUCCESS;
}

int hosts_add_file(struct hosts *hosts, const char *path)
{
    int before = hosts->entries;
    TRY(text_file_read("host file", path, read_host_line, hosts));
    if (hosts->entries == before)
        return fail(MPI_ERR_ARG, "the host file %s names no host; add the line 'localhost'", path);
    return MPI_SUCCESS;
}
