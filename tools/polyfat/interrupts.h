/* The signals that ask a command to end: SIGINT, SIGTERM and SIGHUP. */
#ifndef POLYFAT_TOOLS_INTERRUPTS_H
#define POLYFAT_TOOLS_INTERRUPTS_H

/* Sets the handler of all three. One that is ignored, as under nohup, stays so. */
void handle_interrupts(void (*handler)(int));

/* Between these two, a signal that would end the command first stops its compilers, so that their temporary
 * files can be removed. The second then ends the command by that signal. */
void defer_interrupts(void);
void resume_interrupts(void);

#endif
