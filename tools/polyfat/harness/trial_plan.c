#include "tools/polyfat/harness/trial.h"

#include "common/util.h"
#include "tools/polyfat/values.h"

enum {
    DEFAULT_GUARD = 64 << 10,
    LARGEST_GUARD = 1 << 30,
    BUFFER_ALIGNMENT = 256
};

static pfat_status read_conditions(invocation *call, trial_plan *plan) {
    size_t cold = plan->cold && !plan->timing.as_graph;
    PF_TRY(choice_option(call, "l2", (const char *const[]){"warm", "cold", NULL}, &cold));
    plan->cold = cold;
    plan->restore = has_option(call, "restore") || (plan->restore && !plan->timing.as_graph);
    if (plan->timing.as_graph && (plan->cold || plan->restore))
        return usage_error(call, "--graph runs launches back to back, so nothing can be flushed or restored "
                                 "between them");
    return PFAT_OK;
}

pfat_status read_trial_plan(invocation *call, trial_plan *plan) {
    plan->call = call;
    plan->source = operand(call, 0);
    plan->kernel = operand(call, 1);
    plan->load.struct_size = sizeof plan->load;
    plan->tolerance = (tolerance){-1, -1};
    plan->guard_bytes = DEFAULT_GUARD;
    PF_TRY(read_source_options(call, &plan->compile));
    PF_TRY(check_launch_options(call));
    PF_TRY(read_timing_plan(call, &plan->timing));
    PF_TRY(read_conditions(call, plan));
    PF_TRY(real_option(call, "rtol", &plan->tolerance.relative));
    PF_TRY(real_option(call, "atol", &plan->tolerance.absolute));
    PF_TRY(real_option(call, "timeout", &plan->timeout_s));
    PF_TRY(number_option(call, "guard", 0, LARGEST_GUARD, &plan->guard_bytes));
    plan->guard_bytes = pf_round_up(plan->guard_bytes, BUFFER_ALIGNMENT);
    return read_kernel_args(call, 2, &plan->args);
}

void free_trial_plan(trial_plan *plan) {
    free_kernel_args(&plan->args);
    free_source_options(&plan->compile);
}

pf_phrase conditions_text(const trial_plan *plan) {
    pf_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s L2, %s buffers%s", plan->cold ? "cold" : "warm",
             plan->restore ? "restored" : "reused", plan->timing.as_graph ? ", in a graph" : "");
    return phrase;
}

void use_as_reference(trial_plan *plan, trial_result *result) {
    for (size_t i = 0; i < plan->args.count; i++) {
        kernel_arg *arg = &plan->args.items[i];
        if (!arg->check || arg->expected.type)
            continue;
        arg->expected = result->buffers[i].contents;
        result->buffers[i].contents.bytes = (pf_buffer){0};
    }
}
