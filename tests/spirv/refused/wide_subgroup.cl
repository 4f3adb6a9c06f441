__attribute__((intel_reqd_sub_group_size(64))) kernel void refused(global uint *out) {
    *out = get_max_sub_group_size();
}
