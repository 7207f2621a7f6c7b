# The system, and what else the standards leave to the implementation.

.when libc

# glibc only asks what size of buffer suits a stream.
_IO_file_stat:
  li a0, -1
  ret
open:
  lbu t0, 0(a0)
  add a0, a0, 1
  bnez t0, open
  li a7, 56
  j .system
close:
  li a7, 57
  j .system
lseek:
  li a7, 62
  j .system
read:
  li a7, 63
  j .system
write:
  li a7, 64
  j .system
_exit _Exit:
  li a7, 93
.system:
  ecall
  errno
  ret
sbrk:
  mv t0, a0
  li a0, 0
  li a7, 214
  ecall
  mv t1, a0
  add t0, t0, a0
  mv a0, t0
  ecall
  bne a0, t0, .no_break
  mv a0, t1
  ret
.no_break:
  li a0, -12
  errno
  ret

rand random:
  random
  ret
srand srandom:
  seed
  ret
clock:
  choose "clock"
  ret
time:
  mv t0, a0
  choose "time"
  li a1, 0
  beqz t0, .return
  sx a0, 0(t0)
  li t1, word
  li t2, 4
  bne t1, t2, .return
  sx zero, 1(t0)
  ret
getenv secure_getenv:
  li t1, 0
  mv t2, a0
.hash:
  lbu t0, 0(t2)
  add t2, t2, 1
  li t3, 1031
  mul t1, t1, t3
  add t1, t1, t0
  bnez t0, .hash
  variable
  ret
setenv putenv unsetenv clearenv:
  unmodelled environment

.when dynamic

__errno_location __errno:
  errno address
  ret
# It would run what `atexit` has registered, which is not modelled in such a file.
__cxa_finalize:
  ret
