; The vector length changes at smstart, so %x must cross it in a slot of 8 bytes, not in a scalable one.
target triple = "aarch64-linux-gnu"

define void @splat_when_streaming(double %x, ptr %p) "aarch64_pstate_sm_body" "target-features"="+sme,+sve" {
  %one = insertelement <vscale x 2 x double> poison, double %x, i64 0
  %all = shufflevector <vscale x 2 x double> %one, <vscale x 2 x double> poison, <vscale x 2 x i32> zeroinitializer
  store <vscale x 2 x double> %all, ptr %p
  ret void
}

declare double @streaming(double) "aarch64_pstate_sm_enabled"

define void @splat_after_a_streaming_call(double %x, ptr %p) "target-features"="+sme,+sve" {
  %y = call double @streaming(double %x)
  %one = insertelement <vscale x 2 x double> poison, double %y, i64 0
  %all = shufflevector <vscale x 2 x double> %one, <vscale x 2 x double> poison, <vscale x 2 x i32> zeroinitializer
  store <vscale x 2 x double> %all, ptr %p
  ret void
}
