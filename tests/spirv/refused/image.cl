kernel void refused(read_only image2d_t image, global int *out) {
    *out = get_image_width(image);
}
