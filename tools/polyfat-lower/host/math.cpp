/* Math comes from libclc's generic functions, as bitcode, so that it is inlined and vectorised with the
 * kernel. */
#include "steps.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

namespace host {
namespace {

/* Each stands in for libclc's function of the name that follows the prefix, which takes subnormal numbers for
 * zero. CUDA's do not. */
constexpr StringLiteral correction_prefix = "subnormal.";
constexpr StringLiteral corrections = R"(
define float @subnormal._Z3expf(float %x) {
  %low = fcmp olt float %x, -80.0
  %raise = select i1 %low, float 32.0, float 0.0
  %scale = select i1 %low, float 0x3D0C846500000000, float 1.0 ; e to the -32
  %raised = fadd float %x, %raise
  %power = call float @_Z3expf(float %raised)
  %result = fmul float %power, %scale
  ret float %result
}

define float @subnormal._Z4exp2f(float %x) {
  %low = fcmp olt float %x, -120.0
  %raise = select i1 %low, float 32.0, float 0.0
  %scale = select i1 %low, float 0x3DF0000000000000, float 1.0 ; 2 to the -32
  %raised = fadd float %x, %raise
  %power = call float @_Z4exp2f(float %raised)
  %result = fmul float %power, %scale
  ret float %result
}

define float @subnormal._Z5ldexpfi(float %x, i32 %exponent) {
  %above = call i32 @llvm.smax.i32(i32 %exponent, i32 -300)
  %within = call i32 @llvm.smin.i32(i32 %above, i32 300)
  %biased = add i32 %within, 1023
  %field = zext i32 %biased to i64
  %bits = shl i64 %field, 52
  %power = bitcast i64 %bits to double
  %wide = fpext float %x to double
  %product = fmul double %wide, %power
  %result = fptrunc double %product to float
  ret float %result
}

define float @subnormal._Z4fmodff(float %x, float %y) {
  %result = frem float %x, %y
  ret float %result
}

define float @subnormal._Z9remainderff(float %x, float %y) {
  %wide_x = fpext float %x to double
  %wide_y = fpext float %y to double
  %wide = call double @_Z9remainderdd(double %wide_x, double %wide_y)
  %result = fptrunc double %wide to float
  ret float %result
}

define float @subnormal._Z5exp10f(float %x) {
  %wide_x = fpext float %x to double
  %wide = call double @_Z5exp10d(double %wide_x)
  %result = fptrunc double %wide to float
  ret float %result
}

declare float @_Z3expf(float)
declare float @_Z4exp2f(float)
declare double @_Z5exp10d(double)
declare double @_Z9remainderdd(double, double)
)";

/* The name of libclc's function for an intrinsic that a CPU would leave to libm, or nothing. */
std::string library_name(const Function &callee) {
    static constexpr StringLiteral names[] = {"sin",   "cos",  "tan",  "asin",  "acos", "atan",
                                              "atan2", "sinh", "cosh", "tanh",  "exp",  "exp2",
                                              "exp10", "log",  "log2", "log10", "pow"};
    const Type *type = callee.getReturnType();
    if (callee.getIntrinsicID() == Intrinsic::not_intrinsic || !(type->isFloatTy() || type->isDoubleTy()))
        return {};
    const StringRef name = Intrinsic::getBaseName(callee.getIntrinsicID()).drop_front(strlen("llvm."));
    if (!is_contained(names, name))
        return {};
    return ("_Z" + Twine(name.size()) + name).str() +
           std::string(callee.arg_size(), type->isFloatTy() ? 'f' : 'd');
}

bool is_wanted(const Function &function) {
    return function.isDeclaration() && function.getName().starts_with("_Z") && !function.use_empty();
}

void link(Module &module, std::unique_ptr<Module> library) {
    library->setTargetTriple(module.getTargetTriple());
    library->setDataLayout(module.getDataLayout());
    const auto internalize = [](Module &linked, const StringSet<> &names) {
        for (const auto &name : names) {
            GlobalValue *global = linked.getNamedValue(name.first());
            global->setLinkage(GlobalValue::InternalLinkage);
            global->getAliaseeObject()->setComdat(nullptr);
        }
    };
    if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded, internalize))
        lower_fail("cannot link the math library");
}

void redirect(Function &from, StringRef name) {
    Module &module = *from.getParent();
    if (Function *namesake = module.getFunction(name); namesake != nullptr && !namesake->isDeclaration())
        namesake->setName(name + ".device");
    from.replaceAllUsesWith(module.getOrInsertFunction(name, from.getFunctionType()).getCallee());
}

} // namespace

void link_math_library(Module &module, const char *path) {
    for (Function &function : module)
        if (const std::string name = library_name(function); !name.empty())
            redirect(function, name);
    if (none_of(module, is_wanted))
        return;
    SMDiagnostic problem;
    std::unique_ptr<Module> corrected = parseAssemblyString(corrections, problem, module.getContext());
    for (const Function &correction : *corrected)
        if (StringRef name = correction.getName(); name.consume_front(correction_prefix))
            if (Function *flushing = module.getFunction(name); flushing != nullptr && is_wanted(*flushing))
                redirect(*flushing, correction.getName());
    link(module, std::move(corrected));

    std::unique_ptr<Module> library = getLazyIRFileModule(path, problem, module.getContext());
    if (!library)
        lower_fail("cannot read the math library %s: %s. Install libclc, or set POLYFAT_LIBCLC_DIR", path,
                   problem.getMessage().str().c_str());
    FunctionSet own;
    for (Function &function : module)
        if (!function.isDeclaration())
            own.insert(&function);
    link(module, std::move(library));
    for (Function &function : module)
        if (!own.contains(&function))
            saturate_double_conversions(function);
}

} // namespace host
