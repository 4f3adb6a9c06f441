/* A plugin with a static polyfat of its own. Each call gives NULL, or what went wrong. */
#ifndef POLYFAT_TESTS_INSTALL_PLUGIN_H
#define POLYFAT_TESTS_INSTALL_PLUGIN_H

typedef struct plugin_calls {
    const char *(*open)(const char *device);
    const char *(*process)(int in, int *out);
    const char *(*last_error)(void);
    void (*close)(void);
} plugin_calls;

const plugin_calls *plugin(void);

#endif
