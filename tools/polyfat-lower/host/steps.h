/* The steps of host_compile, in their order. */
#ifndef POLYFAT_LOWER_HOST_STEPS_H
#define POLYFAT_LOWER_HOST_STEPS_H

#include "host.h"
#include "primitives.h"

namespace host {

struct Kernel {
    std::string name;
    Function *body = nullptr; /* one thread's work: void(ptr params) */
    Function *loops = nullptr;
    Function *resumable = nullptr;
    SmallVector<pf_host_param> params;
    pf_host_kernel record{};
};

struct Variable {
    std::string name;
    GlobalVariable *global;
};

struct Program {
    Module &module;
    std::vector<Kernel> kernels;
    std::vector<Variable> variables; /* those that the host can find by name */
};

/* import.cpp: makes the module the CPU's, finds its kernels and variables, and links the math library. */
Program import_module(Module &module, const host_options &options);

/* Fails, with the place, at code that only a GPU has or that is not defined. */
void refuse_what_cannot_run(const Module &module);

/* math.cpp: defines the functions of OpenCL C that the module calls. */
void link_math_library(Module &module, const char *path);

/* arithmetic.cpp: gives a GPU's results where C++ defines none, and a CPU would trap or differ. */
void define_arithmetic(Function &function);

/* libclc indexes tables by converted doubles, and counts on a GPU's saturation to stay inside them. */
void saturate_double_conversions(Function &function);

/* waits.cpp: adds the waits that a GPU's scheduler implies. */
void add_implied_waits(Module &module);

/* loops.cpp: sets kernel.loops, or says why it cannot. */
std::string build_loop_form(Kernel &kernel, const FunctionSet &need_thread, const pf_host_target &target);

/* resumable.cpp: sets `resumable` of each kernel that still has a body. */
void build_resumable_forms(Program &program);

/* table.cpp: adds the table that the driver reads. */
void build_table(const Program &program, const host_options &options);

} // namespace host

#endif
