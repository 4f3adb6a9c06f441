/* What the library and polyfat-lower agree on. */
#ifndef POLYFAT_COMPILERS_LOWER_PROTOCOL_H
#define POLYFAT_COMPILERS_LOWER_PROTOCOL_H

/* With --receipt, polyfat-lower's last line on standard error once all its output is written. A host that
 * ignores SIGCHLD never sees an exit status, so this is what marks success. */
#define PF_LOWER_RECEIPT "polyfat-lower: wrote %zu bytes\n"

#endif
