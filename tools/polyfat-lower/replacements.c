#include "replacements.h"

#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <string.h>

#include "common/prefix.h"
#include "fail.h"
#include "ir.h"
#include "linking.h"
#include "vendor_math.h"

bool replacements_have(const lowering *job, LLVMValueRef function) {
    LLVMValueRef own = LLVMGetNamedFunction(job->replacements, ir_name(function));
    return (own && LLVMGlobalGetValueType(own) == LLVMGlobalGetValueType(function)) ||
           vendor_math_has(job, function);
}

static void redirect(lowering *job, LLVMValueRef function, const char *name) {
    char copy[64]; /* the name may be the function's own */
    snprintf(copy, sizeof copy, "%s", name);
    LLVMSetValueName2(function, "", 0);
    LLVMValueRef fresh = LLVMGetNamedFunction(job->module, copy);
    LLVMReplaceAllUsesWith(
        function, fresh ? fresh : LLVMAddFunction(job->module, copy, LLVMGlobalGetValueType(function)));
    LLVMDeleteFunction(function);
}

void replacements_choose(lowering *job) {
    const char *text = job->machine->vendor->replacements;
    char *message = NULL;
    if (LLVMParseIRInContext(job->context,
                             LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text), "", true),
                             &job->replacements, &message))
        lower_fail("%s", message);

    LLVMValueRef previous = NULL;
    for (LLVMValueRef f = LLVMGetLastFunction(job->module); f; f = previous) {
        previous = LLVMGetPreviousFunction(f);
        if (LLVMIsDeclaration(f))
            continue;
        LLVMValueRef special = vendor_math_special(job, f);
        if (special || (pf_starts_with(ir_name(f), "__") && replacements_have(job, f)))
            redirect(job, f, ir_name(special ? special : f));
    }
}

void replacements_link(lowering *job) {
    link_as_needed(job, job->replacements);
    job->replacements = NULL;
}
