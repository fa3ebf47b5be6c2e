; Each way in which an AMDGPU function changes its exec mask, or constrains registers by a side door.
target triple = "amdgcn-amd-amdhsa"

define float @branch(float %x, float %y, ptr addrspace(1) %p) {
  %small = fcmp olt float %x, %y
  br i1 %small, label %then, label %else
then:
  %a = load volatile float, ptr addrspace(1) %p
  br label %join
else:
  store volatile float %x, ptr addrspace(1) %p
  br label %join
join:
  %r = phi float [ %a, %then ], [ %y, %else ]
  %sum = fadd float %r, %x
  ret float %sum
}

define float @loop(float %x, float %limit) {
entry:
  br label %again
again:
  %old = phi float [ %x, %entry ], [ %new, %again ]
  %new = fmul float %old, 3.0
  %more = fcmp olt float %new, %limit
  br i1 %more, label %again, label %done
done:
  %sum = fadd float %old, %new
  ret float %sum
}

define i32 @whole_wave(i32 %x, i32 %y) {
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  %next = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %all, i32 273, i32 15, i32 15, i1 false)
  %pair = add i32 %all, %next
  %back = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %pair)
  %sum = mul i32 %back, %y
  ret i32 %sum
}

define float @waterfall_load(ptr addrspace(8) %buffer, i32 %offset, float %y) {
  %x = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %sum = fadd float %x, %y
  ret float %sum
}

define float @waterfall_call(ptr %callee, float %x, float %y) {
  %r = call float %callee(float %y, float %x)
  %sum = fadd float %r, %y
  ret float %sum
}

define amdgpu_kernel void @indexed(ptr addrspace(1) %p, i32 %uniform) {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <16 x float>, ptr addrspace(1) %p, i32 %thread
  %row = load <16 x float>, ptr addrspace(1) %own
  %x = extractelement <16 x float> %row, i32 %uniform
  %changed = insertelement <16 x float> %row, float 1.0, i32 %uniform
  %y = extractelement <16 x float> %changed, i32 %thread
  %sum = fadd float %x, %y
  %result = insertelement <16 x float> %changed, float %sum, i32 %thread
  store <16 x float> %result, ptr addrspace(1) %own
  ret void
}

define amdgpu_kernel void @barrier(i32 %count) {
  call void @llvm.amdgcn.ds.gws.barrier(i32 %count, i32 0)
  ret void
}

define double @divide(double %x, double %y) {
  %q = fdiv double %x, %y
  %sum = fadd double %q, %x
  ret double %sum
}

define i64 @atomics(ptr addrspace(1) %global, ptr addrspace(3) %local, i64 %x, i64 %y) {
  %a = atomicrmw add ptr addrspace(1) %global, i64 %x monotonic
  %pair = cmpxchg ptr addrspace(3) %local, i64 %a, i64 %y monotonic monotonic
  %b = extractvalue { i64, i1 } %pair, 0
  %sum = add i64 %b, %x
  ret i64 %sum
}

define <2 x half> @halves(half %a, half %b, ptr addrspace(1) %p) {
  %c = load half, ptr addrspace(1) %p
  %low = call half @llvm.fma.f16(half %a, half %b, half %c)
  %high = fsub half %c, %a
  %one = insertelement <2 x half> poison, half %low, i32 0
  %both = insertelement <2 x half> %one, half %high, i32 1
  ret <2 x half> %both
}

define i32 @assembly(i32 %x, i64 inreg %s) {
  %pair = call { i32, i32 } asm "; $0 $1 $2 $3", "=&v,=s,v,s,~{v1},~{vcc}"(i32 %x, i64 %s)
  %v = extractvalue { i32, i32 } %pair, 0
  %u = extractvalue { i32, i32 } %pair, 1
  %sum = add i32 %v, %u
  %product = mul i32 %sum, %x
  ret i32 %product
}
