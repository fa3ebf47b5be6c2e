/* What the GPU kernels share. They use no device library. */
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define KERNEL __kernel __attribute__((reqd_work_group_size(64, 1, 1))) void
#define THREAD __builtin_amdgcn_workitem_id_x()
#define ROLLED _Pragma("nounroll")
