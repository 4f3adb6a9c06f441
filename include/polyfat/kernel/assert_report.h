/* How a kernel on a GPU tells the library of a failed assertion, in memory that outlives the device's fault.
 * Images keep this layout, so it cannot change. */
#ifndef POLYFAT_KERNEL_ASSERT_REPORT_H
#define POLYFAT_KERNEL_ASSERT_REPORT_H

/* The variable, in a module that asserts, whose first eight bytes the library sets to the report's address.
 */
#define PFAT_ASSERT_CHANNEL_SYMBOL "_Z19pfat_assert_channelILi0EE"

typedef struct pfat_assert_report {
    unsigned complete; /* set last */
    unsigned line;
    unsigned block[3];
    unsigned thread[3];
    /* Each ends with a zero. */
    char expression[400];
    char file[296];
    char function[296];
} pfat_assert_report;

#endif
