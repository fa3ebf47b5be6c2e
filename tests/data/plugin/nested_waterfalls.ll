; The image and the sampler differ between threads, and each gets a waterfall loop.
target triple = "amdgcn-amd-amdhsa"

define float @sample(<8 x i32> %image, <4 x i32> %sampler, float %x, float %y, float %z) {
  %r = call float @llvm.amdgcn.image.sample.lz.2d.f32.f32(i32 1, float %y, float %x, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %sum = fadd float %r, %z
  ret float %sum
}
