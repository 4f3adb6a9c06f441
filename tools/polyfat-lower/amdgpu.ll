; AMD's versions of the functions in replacements.h. The portable shuffles and votes are exact here.

define i64 @__pfat_clock() {
  %r = call i64 @llvm.readcyclecounter()
  ret i64 %r
}

define void @__pfat_yield() {
  call void @llvm.amdgcn.s.sleep(i32 2)
  ret void
}

declare i1 @__ockl_grid_is_valid()
declare void @__ockl_grid_sync()
define void @__pfat_grid_barrier() convergent {
  %cooperative = call i1 @__ockl_grid_is_valid()
  br i1 %cooperative, label %wait, label %fail
wait:
  call void @__ockl_grid_sync()
  ret void
fail:
  call void @llvm.trap()
  ret void
}

; The report has been written. On a trap, HIP would end the process.
define void @__assertfail(ptr, ptr, i32, ptr, i64) convergent {
  call void @llvm.amdgcn.endpgm()
  ret void
}

define void @__pfat_trap() {
  call void @llvm.trap()
  ret void
}

define float @__pfat_atomic_add_f32(ptr %address, float %value) {
  %r = atomicrmw fadd ptr %address, float %value syncscope("agent") monotonic
  ret float %r
}

define double @__pfat_atomic_add_f64(ptr %address, double %value) {
  %r = atomicrmw fadd ptr %address, double %value syncscope("agent") monotonic
  ret double %r
}

define float @__pfat_native_exp2(float %x) {
  %r = call float @llvm.exp2.f32(float %x)
  ret float %r
}

define float @__pfat_native_log2(float %x) {
  %r = call float @llvm.log2.f32(float %x)
  ret float %r
}

define float @__pfat_native_sin(float %x) {
  %r = call float @llvm.sin.f32(float %x)
  ret float %r
}

define float @__pfat_native_cos(float %x) {
  %r = call float @llvm.cos.f32(float %x)
  ret float %r
}

define float @__pfat_native_sqrt(float %x) {
  %r = call float @llvm.sqrt.f32(float %x), !fpmath !{float 3.0}
  ret float %r
}

; The instruction takes a subnormal number for zero.
define float @__pfat_native_rsqrt(float %x) {
  %tiny = fcmp olt float %x, 0x3810000000000000
  %before = select i1 %tiny, float 16777216.0, float 1.0
  %after = select i1 %tiny, float 4096.0, float 1.0
  %scaled = fmul float %x, %before
  %root = call float @llvm.amdgcn.rsq.f32(float %scaled)
  %r = fmul float %root, %after
  ret float %r
}

define float @__pfat_native_divide(float %x, float %y) {
  %reciprocal = call float @llvm.amdgcn.rcp.f32(float %y)
  %r = fmul float %x, %reciprocal
  ret float %r
}
