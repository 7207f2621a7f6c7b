# `setjmp` takes 200 bytes at most, which is what x86-64 has for it.

.when libc

setjmp _setjmp __sigsetjmp:
  mark
  sx t0, 0(a0)
  sx s0, 1(a0)
  sx s1, 2(a0)
  sx s2, 3(a0)
  sx s3, 4(a0)
  sx s4, 5(a0)
  sx s5, 6(a0)
  sx s6, 7(a0)
  sx s7, 8(a0)
  sx s8, 9(a0)
  sx s9, 10(a0)
  sx s10, 11(a0)
  sx s11, 12(a0)
  fsave fs0, 0
  fsave fs1, 1
  fsave fs2, 2
  fsave fs3, 3
  fsave fs4, 4
  fsave fs5, 5
  fsave fs6, 6
  fsave fs7, 7
  fsave fs8, 8
  fsave fs9, 9
  fsave fs10, 10
  fsave fs11, 11
  j .zero
longjmp _longjmp siglongjmp __longjmp_chk:
  lx t0, 0(a0)
  recall
  mv ra, t0
  lx s0, 1(a0)
  lx s1, 2(a0)
  lx s2, 3(a0)
  lx s3, 4(a0)
  lx s4, 5(a0)
  lx s5, 6(a0)
  lx s6, 7(a0)
  lx s7, 8(a0)
  lx s8, 9(a0)
  lx s9, 10(a0)
  lx s10, 11(a0)
  lx s11, 12(a0)
  frestore fs0, 0
  frestore fs1, 1
  frestore fs2, 2
  frestore fs3, 3
  frestore fs4, 4
  frestore fs5, 5
  frestore fs6, 6
  frestore fs7, 7
  frestore fs8, 8
  frestore fs9, 9
  frestore fs10, 10
  frestore fs11, 11
.unwind:
  bgeu sp, t1, .unwound
  unwind
  add sp, sp, 16
  j .unwind
.unwound:
  mv a0, a1
  bnez a0, .return
  li a0, 1
  ret
