; LLVM 22 spills the output of an `asm goto` just after the assembly, where only the path that falls
; through stores it. The path that jumps reloads a slot that nothing has written.
target triple = "x86_64-unknown-linux-gnu"
define i64 @output_on_both_paths(i64 %a) nounwind {
  %out = callbr i64 asm "lea 1($1), $0; test $1, $1; jz ${2:l}", "=&r,r,!i,~{flags}"(i64 %a)
      to label %fell [label %jumped]
fell:
  call preserve_nonecc void @other()
  br label %join
jumped:
  br label %join
join:
  call void asm sideeffect "", "~{rax},~{rbx},~{rcx},~{rdx},~{rsi},~{rdi},~{rbp},~{r8},~{r9},~{r10},~{r11},~{r12},~{r13},~{r14},~{r15}"()
  ret i64 %out
}
declare preserve_nonecc void @other()
