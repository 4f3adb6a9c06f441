#include "compat/cudart/modules.h"

#include "compat/cudart/memory.h"
#include "compat/cudart/streams.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

namespace cudart {
namespace {

constexpr int default_cuda_arch = 750;

struct Fatbin {
    const void *bytes = nullptr;
    size_t size = 0;
    int cuda_arch = 0;
    Device *managed_on = nullptr; /* the device that has its managed variables */
    std::string managed_failure;  /* why the host has a copy of one that kernels would not see */
    std::map<Device *, Owned<pfat_module, pfat_module_release>> modules;
};

struct Symbol {
    Fatbin *fatbin;
    const char *name;
    std::map<const Device *, std::shared_ptr<Kernel>> kernels;
    std::map<const Device *, Variable> variables;

    std::shared_ptr<Kernel> kernel_on(const Device &device) const {
        const auto found = kernels.find(&device);
        return found == kernels.end() ? nullptr : found->second;
    }
};

/* A launch takes the lock shared. Loading holds `loading` throughout, and the lock only to publish. */
struct Registry {
    std::mutex loading;
    std::shared_mutex lock;
    std::map<const void *, Fatbin> fatbins;
    std::unordered_map<const void *, Symbol> symbols;
};

pfat_module *module_on(Device &device, Fatbin &fatbin) {
    if (!fatbin.managed_failure.empty())
        fail(cudaErrorInitializationError, fatbin.managed_failure);
    if (fatbin.managed_on && fatbin.managed_on != &device)
        check(pfat_set_error(PFAT_ERROR_UNSUPPORTED,
                             "the kernels of a file with __managed__ variables run only on device %d",
                             fatbin.managed_on->ordinal));
    auto &module = fatbin.modules[&device];
    const pfat_module_options options = {sizeof options, PFAT_LOAD_BORROW, PFAT_IMAGE_ANY, nullptr};
    if (!module)
        module = Owned<pfat_module, pfat_module_release>(pfat_module_load, device.handle(), fatbin.bytes,
                                                         fatbin.size, &options);
    return module.get();
}

/* Calls `load` with the symbol, and its module. `missing` is the code for a name that is not there. */
template <typename Load>
auto load_symbol(Device &device, const void *address, cudaError_t missing, Load load) {
    Registry &registry = singleton<Registry>();
    const std::lock_guard guard(registry.loading);
    const auto found = registry.symbols.find(address);
    if (found == registry.symbols.end())
        fail(missing, "the address is of no kernel or device variable that polyfat cc has built");
    try {
        return load(found->second, module_on(device, *found->second.fatbin));
    } catch (Error &error) {
        print_once(error.message);
        error.code = error.code == cudaErrorSymbolNotFound ? missing : error.code;
        throw;
    }
}

std::shared_ptr<Kernel> load_kernel(const Device &device, Symbol &symbol, pfat_module *module) {
    std::shared_ptr<Kernel> kernel = symbol.kernel_on(device);
    if (kernel)
        return kernel;
    kernel = std::make_shared<Kernel>();
    kernel->native = decltype(kernel->native)(pfat_module_kernel, module, symbol.name);
    check(pfat_kernel_get_info(kernel->native.get(), &kernel->info));
    kernel->on_nvidia = device.is_nvidia();
    const pfat_signature &signature = *kernel->info.signature;
    kernel->argument_count = signature.param_count;
    if (signature.param_count && signature.params[signature.param_count - 1].kind == PFAT_PARAM_LOCAL)
        kernel->argument_count--; /* SPIR-V's dynamic shared memory */
    const std::lock_guard guard(singleton<Registry>().lock);
    return symbol.kernels[&device] = kernel;
}

Variable find_variable(pfat_module *module, const char *name) {
    Variable variable{};
    check(pfat_module_global(module, nullptr, name, &variable.address, &variable.size));
    return variable;
}

/* Every driver gives it in memory that the host can reach. The caller holds `loading`. */
void *load_managed(Fatbin &fatbin, const char *name, size_t size) {
    Device &device = current_device();
    const Variable variable = {find_variable(module_on(device, fatbin), name).address, size};
    note_variable(device, variable.address, size, true);
    fatbin.managed_on = &device;
    Registry &registry = singleton<Registry>();
    const std::lock_guard guard(registry.lock);
    registry.symbols.try_emplace(as_pointer(variable.address),
                                 Symbol{&fatbin, name, {}, {{&device, variable}}});
    return as_pointer(variable.address);
}

bool takes(const pfat_device_info &device, pfat_image_kind kind) {
    const char *backend = kind == PFAT_IMAGE_HSACO ? "hip" : kind == PFAT_IMAGE_HOST ? "cpu" : "cuda";
    return kind == PFAT_IMAGE_SPIRV || strcmp(device.backend, backend) == 0;
}

bool has_image_for(const pfat_device_info &device, const Fatbin &fatbin) {
    const pfat_open_options options = {sizeof options, PFAT_OPEN_BORROW};
    const Owned<pfat_fatbin, pfat_fatbin_release> opened(pfat_fatbin_open, fatbin.bytes, fatbin.size,
                                                         &options);
    for (size_t i = 0; i < pfat_fatbin_image_count(opened.get()); i++) {
        pfat_image_info image = PFAT_SIZED(pfat_image_info);
        check(pfat_fatbin_image_info(opened.get(), i, &image));
        if (takes(device, image.kind))
            return true;
    }
    return false;
}

/* Drops the module, and its kernels. The caller holds `loading`. */
void unload(Device &device, Fatbin &fatbin) {
    Registry &registry = singleton<Registry>();
    const std::lock_guard guard(registry.lock);
    for (auto &[address, symbol] : registry.symbols) {
        if (symbol.fatbin == &fatbin) {
            symbol.kernels.erase(&device);
            symbol.variables.erase(&device);
        }
    }
    fatbin.modules.erase(&device);
}

} // namespace

std::shared_ptr<Kernel> kernel_for(Device &device, const void *function) {
    Registry &registry = singleton<Registry>();
    {
        const std::shared_lock guard(registry.lock);
        const auto found = registry.symbols.find(function);
        if (std::shared_ptr<Kernel> kernel =
                found == registry.symbols.end() ? nullptr : found->second.kernel_on(device))
            return kernel;
    }
    return load_symbol(
        device, function, cudaErrorInvalidDeviceFunction,
        [&](Symbol &symbol, pfat_module *module) { return load_kernel(device, symbol, module); });
}

Variable variable_for(Device &device, const void *symbol) {
    return load_symbol(device, symbol, cudaErrorInvalidSymbol, [&](Symbol &found, pfat_module *module) {
        if (!found.variables.count(&device)) {
            const Variable variable = find_variable(module, found.name);
            note_variable(device, variable.address, variable.size, false);
            found.variables[&device] = variable;
        }
        return found.variables[&device];
    });
}

bool has_code_for(const pfat_device_info &device) {
    Registry &registry = singleton<Registry>();
    const std::shared_lock guard(registry.lock);
    return std::all_of(registry.fatbins.begin(), registry.fatbins.end(),
                       [&](const auto &entry) { return has_image_for(device, entry.second); });
}

int compute_capability(const Device &device) {
    if (device.is_nvidia())
        return static_cast<int>(strtol(device.info.target + strlen("sm_"), nullptr, 10));
    Registry &registry = singleton<Registry>();
    const std::shared_lock guard(registry.lock);
    const auto lowest =
        std::min_element(registry.fatbins.begin(), registry.fatbins.end(), [](const auto &a, const auto &b) {
            return a.second.cuda_arch < b.second.cuda_arch;
        });
    return (lowest == registry.fatbins.end() ? default_cuda_arch : lowest->second.cuda_arch) / 10;
}

void unload_modules(Device &device) {
    Registry &registry = singleton<Registry>();
    const std::lock_guard guard(registry.loading);
    for (auto &[bytes, fatbin] : registry.fatbins)
        if (!fatbin.managed_on)
            unload(device, fatbin);
    check(pfat_device_collect(device.handle()));
}

} // namespace cudart

using namespace cudart;

/* With -rdc, each object registers the one fatbin of the link. */
void pfat_cudart_register_fatbin(const void *fatbin, size_t size, int cuda_arch) {
    call([&] {
        Registry &registry = singleton<Registry>();
        const std::scoped_lock guard(registry.loading, registry.lock);
        Fatbin &entry = registry.fatbins[fatbin];
        entry.cuda_arch = entry.bytes ? std::min(entry.cuda_arch, cuda_arch) : cuda_arch;
        entry.bytes = fatbin;
        entry.size = size;
    });
}

/* A library that is being unloaded takes its bytes with it, so its kernels must have finished. At exit
 * all stays, for the program's destructors. */
void pfat_cudart_unregister_fatbin(const void *fatbin) {
    if (is_exiting())
        return;
    call([&] {
        Registry &registry = singleton<Registry>();
        const std::lock_guard loading(registry.loading);
        const auto found = registry.fatbins.find(fatbin);
        if (found == registry.fatbins.end())
            return;
        while (!found->second.modules.empty()) {
            Device &device = *found->second.modules.begin()->first;
            const bool finished = try_to_synchronize(device);
            unload(device, found->second);
            if (finished)
                static_cast<void>(pfat_device_collect(device.handle()));
        }
        const std::lock_guard guard(registry.lock);
        for (auto symbol = registry.symbols.begin(); symbol != registry.symbols.end();)
            symbol =
                symbol->second.fatbin == &found->second ? registry.symbols.erase(symbol) : std::next(symbol);
        registry.fatbins.erase(found);
    });
}

/* A template's kernel may be in several objects, which share its address. The first serves. */
void pfat_cudart_register_symbol(const void *fatbin, const void *address, const char *name) {
    call([&] {
        Registry &registry = singleton<Registry>();
        const std::scoped_lock guard(registry.loading, registry.lock);
        registry.symbols.try_emplace(address, Symbol{&registry.fatbins.at(fatbin), name, {}, {}});
    });
}

void pfat_cudart_register_managed(const void *fatbin, void **pointer, void *initial, size_t size,
                                  const char *name) {
    if (*pointer)
        return;
    *pointer = initial;
    call([&] {
        Registry &registry = singleton<Registry>();
        const std::lock_guard loading(registry.loading);
        Fatbin &owner = registry.fatbins.at(fatbin);
        try {
            *pointer = load_managed(owner, name, size);
        } catch (const Error &error) {
            if (owner.managed_failure.empty())
                owner.managed_failure = "a __managed__ variable could not be loaded: " + error.message;
            throw;
        }
    });
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol) {
    return call([&] { at(address) = as_pointer(variable_for(current_device(), symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol) {
    return call([&] { at(size) = variable_for(current_device(), symbol).size; });
}
