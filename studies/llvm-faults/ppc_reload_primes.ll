; LLVM 22 spills a de-primed accumulator as if it were primed, so the reload primes it, and the
; rows are then read from beneath a primed accumulator: `xxmtacc acc0` and then `stxv vs0`.
; llc's verifier accepts that, and qemu ignores priming.
target triple = "powerpc64le-unknown-linux-gnu"
define void @rows_across_call(ptr %p, <16 x i8> %a, <16 x i8> %b) "target-cpu"="pwr10" nounwind {
  %acc = call <512 x i1> @llvm.ppc.mma.xvf32ger(<16 x i8> %a, <16 x i8> %b)
  %rows = call { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } @llvm.ppc.mma.disassemble.acc(<512 x i1> %acc)
  %first = extractvalue { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } %rows, 0
  %last = extractvalue { <16 x i8>, <16 x i8>, <16 x i8>, <16 x i8> } %rows, 3
  store <16 x i8> %first, ptr %p
  call void @other()
  store <16 x i8> %last, ptr %p
  ret void
}
declare void @other()
