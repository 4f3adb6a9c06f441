; NVIDIA's versions of the functions in replacements.h.

define i32 @__pfat_shuffle(i32 %mask, i32 %value, i32 %lane) convergent {
  %r = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 %mask, i32 %value, i32 %lane, i32 31)
  ret i32 %r
}

define i32 @__pfat_ballot(i32 %mask, i32 %predicate) convergent {
  %p = icmp ne i32 %predicate, 0
  %r = call i32 @llvm.nvvm.vote.ballot.sync(i32 %mask, i1 %p)
  ret i32 %r
}

define void @__pfat_warp_barrier(i32 %mask) convergent {
  call void @llvm.nvvm.bar.warp.sync(i32 %mask)
  ret void
}

define i32 @__pfat_barrier_count(i32 %predicate) convergent {
  %r = call i32 @llvm.nvvm.barrier0.popc(i32 %predicate)
  ret i32 %r
}

define i64 @__pfat_clock() {
  %r = call i64 @llvm.nvvm.read.ptx.sreg.clock64()
  ret i64 %r
}

; As grid_barrier in polyfat/kernel/nvptx.h.
define void @__pfat_grid_barrier() convergent {
  call void asm sideeffect "{
    .reg .pred p; .reg .u32 a, b, c; .reg .u64 counter;
    mov.u32 a, %envreg2; mov.u32 b, %envreg1; mov.b64 counter, {a, b};
    setp.eq.u64 p, counter, 0; @p trap;
    barrier.sync 0;
    mov.u32 a, %tid.x; mov.u32 b, %tid.y; mov.u32 c, %tid.z; lop3.b32 a, a, b, c, 254;
    setp.ne.u32 p, a, 0; @p bra done;
    mov.u32 a, %ctaid.x; mov.u32 b, %ctaid.y; mov.u32 c, %ctaid.z; lop3.b32 a, a, b, c, 254;
    setp.eq.u32 p, a, 0;
    mov.u32 a, %nctaid.x; mov.u32 b, %nctaid.y; mov.u32 c, %nctaid.z;
    mul.lo.u32 a, a, b; mul.lo.u32 a, a, c; sub.u32 a, 0x80000001, a; selp.u32 a, a, 1, p;
    membar.gl; atom.add.u32 a, [counter+4], a;
    wait: ld.volatile.u32 b, [counter+4]; xor.b32 b, a, b; setp.ge.s32 p, b, 0; @p bra wait;
    membar.gl;
    done: barrier.sync 0; }", "~{memory}"() convergent
  ret void
}

declare void @__assertfail(ptr, ptr, i32, ptr, i64)
define void @__pfat_trap() {
  call void @llvm.trap()
  ret void
}

define float @__pfat_atomic_add_f32(ptr %address, float %value) {
  %r = atomicrmw fadd ptr %address, float %value syncscope("device") monotonic
  ret float %r
}

define double @__pfat_atomic_add_f64(ptr %address, double %value) {
  %r = atomicrmw fadd ptr %address, double %value syncscope("device") monotonic
  ret double %r
}

define float @__pfat_native_exp2(float %x) {
  %r = call float @llvm.nvvm.ex2.approx.f(float %x)
  ret float %r
}

define float @__pfat_native_log2(float %x) {
  %r = call float @llvm.nvvm.lg2.approx.f(float %x)
  ret float %r
}

define float @__pfat_native_sin(float %x) {
  %r = call float @llvm.nvvm.sin.approx.f(float %x)
  ret float %r
}

define float @__pfat_native_cos(float %x) {
  %r = call float @llvm.nvvm.cos.approx.f(float %x)
  ret float %r
}

define float @__pfat_native_sqrt(float %x) {
  %r = call float @llvm.nvvm.sqrt.approx.f(float %x)
  ret float %r
}

define float @__pfat_native_rsqrt(float %x) {
  %r = call float @llvm.nvvm.rsqrt.approx.f(float %x)
  ret float %r
}

define float @__pfat_native_divide(float %x, float %y) {
  %r = call float @llvm.nvvm.div.approx.f(float %x, float %y)
  ret float %r
}
