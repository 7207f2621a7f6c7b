# The allocator.

.when libc

memalign aligned_alloc:
  mv t3, a0
  mv a0, a1
  j .aligned
valloc:
  li t3, 1
  sll t3, t3, 12
  j .aligned
malloc:
  li t3, 0
.aligned:
  li t2, 0
  allocate malloc
  ret
_Znwm _Znwj _ZnwmRKSt9nothrow_t _ZnwjRKSt9nothrow_t:
  li a1, 0
_ZnwmSt11align_val_t _ZnwjSt11align_val_t:
  mv t3, a1
  li t2, 0
  allocate new
  ret
_Znam _Znaj _ZnamRKSt9nothrow_t _ZnajRKSt9nothrow_t:
  li a1, 0
_ZnamSt11align_val_t _ZnajSt11align_val_t:
  mv t3, a1
  li t2, 0
  allocate new[]
  ret
calloc:
  mulhu t0, a0, a1
  mul a0, a0, a1
  li t2, 0
  li t3, 0
  bnez t0, .too_large
  allocate calloc
  ret
.too_large:
  li a0, -12
  errno
  j .zero
posix_memalign:
  mv t0, a0
  mv a0, a2
  li t2, 0
  mv t3, a1
  allocate malloc
  beqz a0, .no_memory
  sx a0, 0(t0)
  j .zero
.no_memory:
  li a0, 12
  ret
free:
  beqz a0, .return
  release malloc
  ret
_ZdlPvm _ZdlPvj _ZdlPvmSt11align_val_t _ZdlPvjSt11align_val_t:
  beqz a0, .return
  expect size
_ZdlPv _ZdlPvSt11align_val_t:
  beqz a0, .return
  release new
  ret
_ZdaPv _ZdaPvm _ZdaPvj _ZdaPvSt11align_val_t _ZdaPvmSt11align_val_t _ZdaPvjSt11align_val_t:
  beqz a0, .return
  release new[]
  ret
malloc_usable_size:
  beqz a0, .return
  measure
  mv a0, t1
  ret
# As in glibc and picolibc, a size of 0 frees the block and gives a null pointer.
realloc:
  mv t2, a0
  li t1, 0
  beqz a0, .reallocate
  measure
  li t3, 0
  beqz a1, .kept
.reallocate:
  mv a0, a1
  li t3, 0
  allocate malloc
  beqz a0, .return
  beqz t2, .return
  mv t3, a0
  li t4, 0
.keep:
  beq t4, t1, .kept
  beq t4, a1, .kept
  add t5, t2, t4
  lbu t0, 0(t5)
  add t5, t3, t4
  sb t0, 0(t5)
  add t4, t4, 1
  j .keep
.kept:
  mv a0, t2
  release malloc
  mv a0, t3
  ret
