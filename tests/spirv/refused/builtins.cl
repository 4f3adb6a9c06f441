kernel void refused(global int *data) {
    data[get_global_id(0)] = work_group_reduce_add(data[get_global_id(0)]);
}
