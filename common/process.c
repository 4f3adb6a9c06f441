#include "common/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FIELDS_TO_FLAGS = 7,       /* from the program's name; the count of page faults follows the flags */
    FORKED_WITHOUT_EXEC = 0x40 /* Linux's PF_FORKNOEXEC */
};

bool pf_process_may_be_a_fork(void) {
    char line[256] = "";
    const int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return true;
    const bool was_read = read(fd, line, sizeof line - 1) > 0;
    (void)close(fd);
    char *field = was_read ? strrchr(line, ')') : NULL; /* the name may have spaces and brackets */
    for (int i = 0; field && i < FIELDS_TO_FLAGS; i++)
        field = strchr(field + 1, ' ');
    if (!field)
        return true;
    const unsigned long flags = strtoul(field, &field, 10);
    const bool filled_in = flags || strtoul(field, NULL, 10); /* some sandboxes give only zeros */
    return !filled_in || (flags & FORKED_WITHOUT_EXEC);
}
