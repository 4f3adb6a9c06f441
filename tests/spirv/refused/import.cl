int defined_elsewhere(int x);

kernel void refused(global int *data) {
    *data = defined_elsewhere(*data);
}
