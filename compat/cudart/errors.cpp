#include "compat/cudart/errors.h"

#include "compat/cudart/singleton.h"

#include <atomic>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <set>

namespace cudart {
namespace {

/* Has no destructor to run, for the same reason as singleton(). */
struct LastError {
    cudaError_t pending;
    cudaError_t code; /* the one that `message` is about */
    char message[1024];
};
thread_local LastError last;

/* After a kernel's fault, it stays the last error of every thread. */
std::atomic<cudaError_t> sticky;

class Texts {
  public:
    /* A copy that lasts for ever, and whether it is new. */
    std::pair<const char *, bool> keep(const std::string &text) {
        const std::lock_guard guard(lock);
        const auto [place, is_new] = texts.insert(text);
        return {place->c_str(), is_new};
    }

  private:
    std::mutex lock;
    std::set<std::string> texts;
};

const char *name_of(cudaError_t code) {
    switch (code) {
#define CASE(name, number)                                                                                   \
    case name:                                                                                               \
        return #name;
        PFAT_CUDA_ERRORS(CASE)
#undef CASE
    }
    return nullptr;
}

/* The name in words, but for those that programs and people know by another text. */
std::string describe(cudaError_t code) {
    switch (code) {
    case cudaSuccess:
        return "no error";
    case cudaErrorInvalidValue:
        return "invalid argument";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorAssert:
        return "device-side assert triggered";
    default:
        break;
    }
    std::string words;
    for (const char *letter = name_of(code) + strlen("cudaError"); *letter; letter++) {
        if (isupper(*letter) && islower(letter[-1]) && !words.empty())
            words += ' ';
        words += static_cast<char>(tolower(*letter));
    }
    return words;
}

/* From 700 on, both vendors' drivers number their failures as the runtime does, and polyfat's message has
 * that number. */
cudaError_t driver_code(const char *message, cudaError_t otherwise) {
    for (int code = cudaErrorIllegalAddress; code <= cudaErrorCooperativeLaunchTooLarge; code++)
        if (strstr(message, (" (" + std::to_string(code) + "): ").c_str()))
            return static_cast<cudaError_t>(code);
    return otherwise;
}

cudaError_t code_of(pfat_status status, const char *message) {
    switch (status) {
    case PFAT_ERROR_INVALID_ARGUMENT:
    case PFAT_ERROR_LIMIT:
        return cudaErrorInvalidValue;
    case PFAT_ERROR_OUT_OF_MEMORY:
    case PFAT_ERROR_OUT_OF_DEVICE_MEMORY:
        return cudaErrorMemoryAllocation;
    case PFAT_ERROR_UNSUPPORTED:
        return cudaErrorNotSupported;
    case PFAT_ERROR_NOT_FOUND:
    case PFAT_ERROR_AMBIGUOUS:
        return cudaErrorSymbolNotFound;
    case PFAT_ERROR_EXISTS:
        return cudaErrorHostMemoryAlreadyRegistered;
    case PFAT_ERROR_BUSY:
        return cudaErrorDevicesUnavailable;
    case PFAT_ERROR_FORMAT:
    case PFAT_ERROR_CORRUPT:
    case PFAT_ERROR_VERSION:
    case PFAT_ERROR_IMAGE_REJECTED:
        return cudaErrorInvalidKernelImage;
    case PFAT_ERROR_NO_IMAGE:
        return cudaErrorNoKernelImageForDevice;
    case PFAT_ERROR_COMPILE:
        return cudaErrorInvalidPtx;
    case PFAT_ERROR_LAUNCH:
        return driver_code(message, strstr(message, "cooperative") ? cudaErrorCooperativeLaunchTooLarge
                                                                   : cudaErrorInvalidConfiguration);
    case PFAT_ERROR_NO_DRIVER:
    case PFAT_ERROR_NO_DEVICE:
        return cudaErrorNoDevice;
    case PFAT_ERROR_DEVICE_LOST:
        return driver_code(message,
                           strstr(message, "assertion `") ? cudaErrorAssert : cudaErrorLaunchFailure);
    case PFAT_ERROR_FORKED:
        return cudaErrorInitializationError;
    case PFAT_ERROR_SHUT_DOWN:
        return cudaErrorCudartUnloading;
    default:
        return cudaErrorUnknown;
    }
}

} // namespace

void fail(cudaError_t code, std::string message) {
    throw Error{code, std::move(message)};
}

void fail(pfat_status status) {
    const char *message = pfat_last_error();
    const cudaError_t code = code_of(status, message);
    if (status == PFAT_ERROR_DEVICE_LOST)
        sticky = code;
    if (code == cudaErrorNotSupported || status == PFAT_ERROR_DEVICE_LOST)
        print_once(message);
    fail(code, message);
}

bool is_done(pfat_status status) {
    if (status != PFAT_ERROR_BUSY)
        check(status);
    return status == PFAT_OK;
}

void print_once(const std::string &message) {
    if (singleton<Texts>().keep("polyfat: " + message).second)
        fprintf(stderr, "polyfat: %s\n", message.c_str());
}

cudaError_t report(Error &&error) noexcept {
    last.pending = last.code = error.code;
    snprintf(last.message, sizeof last.message, "%s", error.message.c_str());
    return error.code;
}

} // namespace cudart

using namespace cudart;

cudaError_t cudaPeekAtLastError() {
    return last.pending ? last.pending : sticky.load();
}

cudaError_t cudaGetLastError() {
    const cudaError_t code = cudaPeekAtLastError();
    last.pending = cudaSuccess;
    return code;
}

const char *cudaGetErrorName(cudaError_t error) {
    const char *name = name_of(error);
    return name ? name : "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t error) {
    const char *text = cudaGetErrorName(error);
    if (name_of(error))
        call([&] {
            const bool explained = error == last.code && last.message[0];
            text = singleton<Texts>()
                       .keep(describe(error) + (explained ? std::string(": ") + last.message : ""))
                       .first;
        });
    return text;
}
