/* The runtime's process-wide state. */
#ifndef POLYFAT_COMPAT_CUDART_SINGLETON_H
#define POLYFAT_COMPAT_CUDART_SINGLETON_H

namespace cudart {

/* Made on first use and never destroyed, since a program's destructors may call the runtime at exit. */
template <typename Value> Value &singleton() {
    static Value *const value = new Value;
    return *value;
}

} // namespace cudart

#endif
