/* Failures travel as exceptions up to the C function that was called, which returns their code. */
#ifndef POLYFAT_COMPAT_CUDART_ERRORS_H
#define POLYFAT_COMPAT_CUDART_ERRORS_H

#include <polyfat.h>
#include <polyfat/cudart.h>

#include <new>
#include <string>

namespace cudart {

struct Error {
    cudaError_t code;
    std::string message;
};

[[noreturn]] void fail(cudaError_t code, std::string message);

/* Throws polyfat's latest failure, with the nearest of CUDA's codes. */
[[noreturn]] void fail(pfat_status status);

inline void check(pfat_status status) {
    if (status != PFAT_OK)
        fail(status);
}

/* The same for a query, where work that has not finished is no failure. */
bool is_done(pfat_status status);

/* Fails with cudaErrorInvalidValue. */
inline void require(bool condition, const char *message) {
    if (!condition)
        fail(cudaErrorInvalidValue, message);
}

/* Dereferences a pointer argument, which must not be NULL. */
template <typename Value> Value &at(Value *argument) {
    require(argument != nullptr, "a pointer argument is NULL");
    return *argument;
}

/* For what would not have failed under CUDA, since many programs check no errors. Each text is printed once.
 */
void print_once(const std::string &message);

/* Makes it this thread's last error. */
cudaError_t report(Error &&error) noexcept;

/* The body of every C function. */
template <typename Body> cudaError_t call(Body &&body) noexcept {
    try {
        body();
        return cudaSuccess;
    } catch (Error &error) {
        return report(std::move(error));
    } catch (const std::exception &) { /* no memory, or a size past all memory */
        return report({cudaErrorMemoryAllocation, {}});
    }
}

} // namespace cudart

#endif
