; LLVM 22 lets the early-clobber result of v_mad_u64_u32 overlap the undefined half of its addend.
; Only the low half of the result is used, so nothing goes wrong.
target triple = "amdgcn--"
define amdgpu_ps float @multiply_add(i32 inreg %a, i32 inreg %b, i32 %c) "target-cpu"="gfx1100" {
  %product = mul i32 %c, %a
  %sum = add i32 %product, %c
  %result = bitcast i32 %sum to float
  ret float %result
}
