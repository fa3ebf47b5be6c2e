; The addend of the multiply-add has an undefined high half, which the coalescer lays over %z.
target triple = "amdgcn-amd-amdhsa"
define i32 @dead_lane(ptr addrspace(1) %p, i32 %n) "target-cpu"="gfx900" nounwind {
  %v = load <3 x i32>, ptr addrspace(1) %p, align 16
  %x = extractelement <3 x i32> %v, i32 0
  %y = extractelement <3 x i32> %v, i32 1
  %z = extractelement <3 x i32> %v, i32 2
  %a = mul i32 %z, %y
  %m = mul i32 %n, %x
  %r = add i32 %m, 7
  %b = lshr i32 %r, 3
  %product = mul i32 %a, %b
  %sum = add i32 %product, %y
  ret i32 %sum
}
