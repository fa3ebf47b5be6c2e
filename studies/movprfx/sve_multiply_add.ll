; c + a * b with undefined inactive elements: fmla overwrites c, fmad a or b, and movprfx none.
; llc-22 -mtriple=aarch64 -mattr=+sve2 -verify-machineinstrs sve_multiply_add.ll -o -
; The result is wanted where the addend is.
define <vscale x 4 x float> @addend_in_z0(<vscale x 4 x float> %c, <vscale x 4 x float> %a, <vscale x 4 x float> %b, <vscale x 4 x i1> %g) nounwind {
  %r = call <vscale x 4 x float> @llvm.aarch64.sve.fmla.u.nxv4f32(<vscale x 4 x i1> %g, <vscale x 4 x float> %c, <vscale x 4 x float> %a, <vscale x 4 x float> %b)
  ret <vscale x 4 x float> %r
}
; It is wanted where a factor is.
define <vscale x 4 x float> @factor_in_z0(<vscale x 4 x float> %a, <vscale x 4 x float> %c, <vscale x 4 x float> %b, <vscale x 4 x i1> %g) nounwind {
  %r = call <vscale x 4 x float> @llvm.aarch64.sve.fmla.u.nxv4f32(<vscale x 4 x i1> %g, <vscale x 4 x float> %c, <vscale x 4 x float> %a, <vscale x 4 x float> %b)
  ret <vscale x 4 x float> %r
}
; Every source lives on.
define <vscale x 4 x float> @all_live(<vscale x 4 x float> %x, <vscale x 4 x float> %c, <vscale x 4 x float> %a, <vscale x 4 x float> %b, <vscale x 4 x i1> %g) nounwind {
  %r = call <vscale x 4 x float> @llvm.aarch64.sve.fmla.u.nxv4f32(<vscale x 4 x i1> %g, <vscale x 4 x float> %c, <vscale x 4 x float> %a, <vscale x 4 x float> %b)
  call void asm sideeffect "", "w,w,w,w"(<vscale x 4 x float> %r, <vscale x 4 x float> %c, <vscale x 4 x float> %a, <vscale x 4 x float> %b)
  ret <vscale x 4 x float> %r
}
