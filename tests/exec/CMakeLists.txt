foreach(target x86_64 ppc64le riscv64 aarch64)
  ralab_add_test(exec.${target} ${RALAB_PYTHON} tests/exec/run.py --quick -j 1 --target ${target})
endforeach()
