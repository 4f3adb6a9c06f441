; The CPU's versions of the functions in replacements.h. Most are its primitives.

declare i32 @__pfat_shuffle(i32, i32, i32)
declare i32 @__pfat_ballot(i32, i32)
declare i32 @__pfat_active_mask()
declare void @__pfat_warp_barrier(i32)
declare i32 @__pfat_barrier_count(i32)
declare void @__pfat_grid_barrier()
declare i64 @__pfat_clock()
declare void @__pfat_yield()
declare void @__assertfail(ptr, ptr, i32, ptr, i64)

define void @__pfat_trap() {
  call void @llvm.trap()
  ret void
}

define float @__pfat_atomic_add_f32(ptr %address, float %value) {
  %r = atomicrmw fadd ptr %address, float %value monotonic
  ret float %r
}

define double @__pfat_atomic_add_f64(ptr %address, double %value) {
  %r = atomicrmw fadd ptr %address, double %value monotonic
  ret double %r
}
