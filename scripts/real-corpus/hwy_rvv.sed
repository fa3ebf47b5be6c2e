# Highway 1.0.3 uses the RVV intrinsics' names from before 1.0. This ports a copy of its header.
s/v##OP##e##SEW##_v_##CHAR##SEW##LMUL\(&v0, &v1, unaligned, Lanes\(d\)\);/auto t = SEG(2)(unaligned, Lanes(d)); GET(2,0) GET(2,1)/
s/v##OP##e##SEW##_v_##CHAR##SEW##LMUL\(&v0, &v1, &v2, unaligned, Lanes\(d\)\);/auto t = SEG(3)(unaligned, Lanes(d)); GET(3,0) GET(3,1) GET(3,2)/
/&v2, &v3, aligned,/{N;s/.*/auto t = SEG(4)(aligned, Lanes(d)); GET(4,0) GET(4,1) GET(4,2) GET(4,3) \\/}
s/v##OP##e##SEW##_v_##CHAR##SEW##LMUL\((unaligned), (v0, v1), L/SEG(2)(\1, MAKE(2)(\2), L/
s/v##OP##e##SEW##_v_##CHAR##SEW##LMUL\((unaligned), (v0, v1, v2), L/SEG(3)(\1, MAKE(3)(\2), L/
s/v##OP##e##SEW##_v_##CHAR##SEW##LMUL\((aligned), (v0, v1, v2, v3), L/SEG(4)(\1, MAKE(4)(\2), L/
s/SEG\((.)\)/v##OP##e##SEW##_v_##CHAR##SEW##LMUL##x\1/
s/MAKE\((.)\)/__riscv_vcreate_v_##CHAR##SEW##LMUL##x\1/
s/GET\((.),(.)\)/v\2 = __riscv_vget_v_##CHAR##SEW##LMUL##x\1_##CHAR##SEW##LMUL(t, \2);/g
s/##_m\(m, (v0|Zero)/##_mu(m, \1/
s/_vm_##CHAR##SEW##LMUL\(v, v, mask/_vm_##CHAR##SEW##LMUL##_tu(v, v, mask/
s/LMUL\(dst, src, lanes/LMUL##_tu(dst, src, lanes/
s/^( +)v0, v, v0, Lanes/\1v, v0, Lanes/
/AverageRound, aaddu|MulFixedPoint15, smul/d
s/^( +)OP##_v_b/\1__riscv_##OP##_v_b/
s/\b(vm?##OP)/__riscv_\1/g
s/return OP##/return __riscv_##OP##/
s/\b(vreinterpret_v|vfirst_m|vmnot_m|vcpop_m|vfncvt_rtz|vfcvt_|vand\(|vmv_|vmerge_|vrgather_)/__riscv_\1/g
s/\b(vnclipu?_wx_[iu][0-9]+mf?[0-9])\(/CLIP(\1, /g
s/__riscv_##OP##(CHAR##SEWH##LMULH)\(/CLIP(OP##\1, /
s/^#include <riscv_vector.h>/&\n#define CLIP(f, ...) CLIP_(f, __VA_ARGS__)\n#define CLIP_(f, v, s, n) __riscv_##f(v, s, __RISCV_VXRM_RDN, n)/
