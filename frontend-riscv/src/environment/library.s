# What takes the place of a program's own functions of these names. `assemble.rs` reads it.
#
# Nothing here calls or uses the stack, so `ra` always tells where the program is. Memory is touched
# a byte at a time and never past what the C standard allows, so each access can be checked.

.when always

# ---- Harnesses

caffeine_assert:
  bnez a0, .return
  fail assertion "an assertion fails"
caffeine_assume klee_assume __VERIFIER_assume:
  bnez a0, .return
klee_silent_exit:
  discard
__assert_func __assert_fail __assert klee_report_error:
  fail assertion "an assertion fails"
reach_error __VERIFIER_error _Z11reach_errorv:
  fail assertion "the error function is called"
abort klee_abort __cxa_pure_virtual:
  fail abort "the program aborts"
__stack_chk_fail __chk_fail:
  fail out-of-bounds "a guard of the compiler finds an overrun"

caffeine_make_symbolic klee_make_symbolic:
  draw
  mv a2, a1
  mv a1, t0
  j .forwards
__VERIFIER_nondet_bool:
  nondet unsigned 1
  ret
__VERIFIER_nondet_char __VERIFIER_nondet_uchar:
  nondet unsigned 8
  ret
__VERIFIER_nondet_short:
  nondet signed 16
  ret
__VERIFIER_nondet_ushort:
  nondet unsigned 16
  ret
__VERIFIER_nondet_int:
  nondet signed 32
  ret
__VERIFIER_nondet_uint __VERIFIER_nondet_unsigned __VERIFIER_nondet_u32:
  nondet unsigned 32
  ret
__VERIFIER_nondet_long:
  nondet signed xlen
  ret
__VERIFIER_nondet_ulong __VERIFIER_nondet_size_t __VERIFIER_nondet_pointer:
  nondet unsigned xlen
  ret
__VERIFIER_nondet_longlong:
  nondet signed 64
  ret
__VERIFIER_nondet_ulonglong:
  nondet unsigned 64
  ret
__VERIFIER_nondet_float:
  nondet float
  ret
__VERIFIER_nondet_double:
  nondet double
  ret

# ---- Sanitizers

__asan_load1_noabort:
  probe read 1
  ret
__asan_load2_noabort:
  probe read 2
  ret
__asan_load4_noabort:
  probe read 4
  ret
__asan_load8_noabort:
  probe read 8
  ret
__asan_load16_noabort:
  li a1, 16
__asan_loadN_noabort:
  beqz a1, .return
  probe read 1
  add a0, a0, 1
  add a1, a1, -1
  j __asan_loadN_noabort
__asan_store1_noabort:
  probe write 1
  ret
__asan_store2_noabort:
  probe write 2
  ret
__asan_store4_noabort:
  probe write 4
  ret
__asan_store8_noabort:
  probe write 8
  ret
__asan_store16_noabort:
  li a1, 16
__asan_storeN_noabort:
  beqz a1, .return
  probe write 1
  add a0, a0, 1
  add a1, a1, -1
  j __asan_storeN_noabort
__asan_handle_no_return __asan_before_dynamic_init __asan_after_dynamic_init:
.return:
  ret

__ubsan_handle_out_of_bounds:
  fail out-of-bounds "an index is outside its array"
# The divisor is 0 or -1. If it is wider than a register, `a2` is its address, which is even.
__ubsan_handle_divrem_overflow:
  beqz a2, .by_zero
  and t0, a2, 1
  bnez t0, .overflow
  lbu t0, 0(a2)
  beqz t0, .by_zero
.overflow:
  fail division-overflow "the quotient overflows"
  ret
.by_zero:
  fail division-by-zero "the divisor is zero"
  ret
__ubsan_handle_type_mismatch_v1:
  beqz a1, .null
  fail undefined-behaviour "a pointer is misaligned, or its object too small"
  ret
__ubsan_handle_nonnull_arg __ubsan_handle_nonnull_return_v1:
.null:
  fail null-pointer "a null pointer is used"
__ubsan_handle_add_overflow __ubsan_handle_sub_overflow:
__ubsan_handle_mul_overflow __ubsan_handle_negate_overflow:
  fail undefined-behaviour "signed arithmetic overflows"
  ret
__ubsan_handle_shift_out_of_bounds:
  fail undefined-behaviour "a shift is out of range"
  ret
__ubsan_handle_load_invalid_value:
  fail undefined-behaviour "a value does not fit its type"
  ret
__ubsan_handle_vla_bound_not_positive:
  fail undefined-behaviour "the length of an array is not positive"
  ret
__ubsan_handle_pointer_overflow:
  fail undefined-behaviour "arithmetic on a pointer overflows"
  ret
__ubsan_handle_invalid_builtin __ubsan_handle_alignment_assumption:
__ubsan_handle_float_cast_overflow:
  fail undefined-behaviour "an operand is outside its domain"
  ret
__ubsan_handle_builtin_unreachable __ubsan_handle_missing_return:
  fail undefined-behaviour "code is reached that must not be"
  discard

.when libc

# ---- The allocator

memalign aligned_alloc:
  mv a0, a1
malloc valloc:
  allocate
  ret
_Znwm _Znam _Znwj _Znaj:
  allocate surely
  ret
calloc:
  mulhu t0, a0, a1
  bnez t0, .zero
  mul a0, a0, a1
  allocate zeroed
  ret
posix_memalign:
  mv t0, a0
  mv a0, a2
  allocate
  beqz a0, .no_memory
  sx a0, 0(t0)
  j .zero
.no_memory:
  li a0, 12
  ret
free _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm _ZdlPvj _ZdaPvj:
  beqz a0, .return
  release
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
  allocate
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
  release
  mv a0, t3
  ret

# ---- Memory and strings

# An overrun is the more telling failure, so overlap is looked for only after the copy.
memcpy:
  li t1, 0
.copy:
  beq t1, a2, .copied
  add t2, a1, t1
  lbu t0, 0(t2)
  add t2, a0, t1
  sb t0, 0(t2)
  add t1, t1, 1
  j .copy
.copied:
  beq a0, a1, .return
  sub t0, a0, a1
  bltu t0, a2, .overlap
  sub t0, a1, a0
  bgeu t0, a2, .return
.overlap:
  fail undefined-behaviour "the source and the target of a copy overlap"
  ret
memmove:
  bgeu a1, a0, .forwards
.backwards:
  beqz a2, .return
  add a2, a2, -1
  add t2, a1, a2
  lbu t0, 0(t2)
  add t2, a0, a2
  sb t0, 0(t2)
  j .backwards
.forwards:
  li t1, 0
.move:
  beq t1, a2, .return
  add t2, a1, t1
  lbu t0, 0(t2)
  add t2, a0, t1
  sb t0, 0(t2)
  add t1, t1, 1
  j .move
memset:
  li t1, 0
.fill:
  beq t1, a2, .return
  add t2, a0, t1
  sb a1, 0(t2)
  add t1, t1, 1
  j .fill
# All of both objects has to be valid, even past a difference.
memcmp bcmp:
  li t3, 0
  li t4, 0
.compare:
  beq t4, a2, .compared
  add t2, a0, t4
  lbu t0, 0(t2)
  add t2, a1, t4
  lbu t1, 0(t2)
  add t4, t4, 1
  bnez t3, .compare
  sub t3, t0, t1
  j .compare
.compared:
  mv a0, t3
  ret
memchr:
  and a1, a1, 255
  li t1, 0
.search:
  beq t1, a2, .zero
  lbu t0, 0(a0)
  beq t0, a1, .return
  add a0, a0, 1
  add t1, t1, 1
  j .search

strlen:
  li a1, -1
strnlen:
  mv t1, a0
  li a0, 0
.count:
  beq a0, a1, .return
  add t2, t1, a0
  lbu t0, 0(t2)
  beqz t0, .return
  add a0, a0, 1
  j .count
strcmp:
  li a2, -1
strncmp:
  li t2, 0
.match:
  beq t2, a2, .zero
  lbu t0, 0(a0)
  lbu t1, 0(a1)
  bne t0, t1, .differ
  add a0, a0, 1
  add a1, a1, 1
  add t2, t2, 1
  bnez t0, .match
.zero:
  li a0, 0
  ret
.differ:
  sub a0, t0, t1
  ret
strchr:
  and a1, a1, 255
.scan:
  lbu t0, 0(a0)
  beq t0, a1, .return
  add a0, a0, 1
  bnez t0, .scan
  j .zero
strcpy:
  li t1, 0
.append:
  mv t3, a1
.append_byte:
  lbu t0, 0(a1)
  add t2, a0, t1
  sb t0, 0(t2)
  add a1, a1, 1
  add t1, t1, 1
  bnez t0, .append_byte
  bgeu a0, a1, .return
  bgeu t2, t3, .overlap
  ret
strcat:
  li t1, -1
.find_end:
  add t1, t1, 1
  add t2, a0, t1
  lbu t0, 0(t2)
  bnez t0, .find_end
  j .append
strncpy:
  li t1, 0
.take:
  beq t1, a2, .copied
  add t2, a1, t1
  lbu t0, 0(t2)
  add t2, a0, t1
  sb t0, 0(t2)
  add t1, t1, 1
  bnez t0, .take
  sub t0, a0, a1
  bltu t0, t1, .taken_from_itself
  sub t0, a1, a0
  bgeu t0, a2, .pad
.taken_from_itself:
  fail undefined-behaviour "the source and the target of a copy overlap"
.pad:
  li a1, 0
  j .fill

# ---- Jumps

setjmp _setjmp __sigsetjmp:
  mark
  sx t0, 0(a0)
  sx ra, 1(a0)
  sx s0, 2(a0)
  sx s1, 3(a0)
  sx s2, 4(a0)
  sx s3, 5(a0)
  sx s4, 6(a0)
  sx s5, 7(a0)
  sx s6, 8(a0)
  sx s7, 9(a0)
  sx s8, 10(a0)
  sx s9, 11(a0)
  sx s10, 12(a0)
  sx s11, 13(a0)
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
  lx ra, 1(a0)
  lx s0, 2(a0)
  lx s1, 3(a0)
  lx s2, 4(a0)
  lx s3, 5(a0)
  lx s4, 6(a0)
  lx s5, 7(a0)
  lx s6, 8(a0)
  lx s7, 9(a0)
  lx s8, 10(a0)
  lx s9, 11(a0)
  lx s10, 12(a0)
  lx s11, 13(a0)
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
  unpoison
  add sp, sp, 16
  j .unwind
.unwound:
  mv a0, a1
  bnez a0, .return
  li a0, 1
  ret

# ---- Output, which goes nowhere

# A stream is only looked at, which shows one that is null or closed.
perror:
  beqz a0, .return
  j puts
fputs:
  lbu t0, 0(a1)
puts:
  lbu t0, 0(a0)
  add a0, a0, 1
  bnez t0, puts
.printed:
  havoc
  ret

# The format at `a0` is read, and each string among the arguments. `t3` words of those are left in
# the registers from `a1` on, and the rest are at `t4`.
vprintf:
  li t3, 0
  mv t4, a1
  j .literal
printf:
  li t5, 0
  j .format
fprintf:
  probe read 1
__printf_chk:
  mv a0, a1
  li t5, 1
  j .format
__fprintf_chk:
  probe read 1
  mv a0, a2
  li t5, 2
.format:
  li t3, 7
  mv t4, sp
  li t6, 0
# Passes over `t5` words. `t6` tells whether that is in the middle of a directive.
.skip:
  beqz t5, .skipped
  add t5, t5, -1
  beqz t3, .skip_in_memory
  mv a1, a2
  mv a2, a3
  mv a3, a4
  mv a4, a5
  mv a5, a6
  mv a6, a7
  add t3, t3, -1
  j .skip
.skip_in_memory:
  add t4, t4, word
  j .skip
.skipped:
  bnez t6, .directive
.literal:
  lbu t0, 0(a0)
  add a0, a0, 1
  beqz t0, .printed
  li t1, '%'
  bne t0, t1, .literal
  li t2, -1
  li t5, 0
# `t2` is the precision or -1. `t5` is the size that the directive asks for, with 4 for a `long`.
.directive:
  li t6, 0
  lbu t0, 0(a0)
  add a0, a0, 1
  beqz t0, .printed
  li t1, 'A'
  bgeu t0, t1, .letter
  li t1, '%'
  beq t0, t1, .literal
  li t1, '$'
  beq t0, t1, .printed
  li t1, '*'
  beq t0, t1, .star
  li t1, '.'
  beq t0, t1, .precision
  li t1, -1
  beq t2, t1, .directive
  li t1, 10
  mul t2, t2, t1
  and t0, t0, 15
  add t2, t2, t0
  j .directive
.precision:
  li t2, 0
  j .directive
.star:
  li t5, 1
  li t6, 1
  bnez t2, .skip
  mv t2, a1
  bnez t3, .skip
  lx t2, 0(t4)
  j .skip
.letter:
  li t1, 'd'
  beq t0, t1, .number
  li t1, 's'
  beq t0, t1, .string
  li t1, 'l'
  beq t0, t1, .long
  li t1, 'h'
  beq t0, t1, .directive
  li t1, 'z'
  beq t0, t1, .directive
  li t1, 't'
  beq t0, t1, .directive
  li t1, 'j'
  beq t0, t1, .widest
  li t1, 'L'
  beq t0, t1, .long_double
  li t1, 'm'
  beq t0, t1, .literal
# From here on, a capital is taken for its small letter.
  and t0, t0, -33
  li t1, 'U'
  beq t0, t1, .number
  li t1, 'X'
  beq t0, t1, .number
  li t1, 'C'
  beq t0, t1, .number
  li t1, 'I'
  beq t0, t1, .number
  li t1, 'O'
  beq t0, t1, .number
  li t1, 'P'
  beq t0, t1, .number
  li t1, 'B'
  beq t0, t1, .number
  li t1, 'N'
  beq t0, t1, .number
  li t1, 'F'
  beq t0, t1, .floating
  li t1, 'E'
  beq t0, t1, .floating
  li t1, 'G'
  beq t0, t1, .floating
  li t1, 'A'
  beq t0, t1, .floating
  j .printed
.widest:
  li t5, 4
.long:
  add t5, t5, 4
  j .directive
.long_double:
  li t5, 16
  j .directive
.floating:
  li t1, 16
  beq t5, t1, .number
  li t5, 8
# One of two words starts at an even word. A larger one is passed by its address.
.number:
  li t1, word
  add t1, t1, word
  bne t5, t1, .one_word
  and t0, t3, 1
  bnez t3, .pair
  and t0, t4, word
.pair:
  li t5, 2
  beqz t0, .skip
  li t5, 3
  j .skip
.string:
  bnez t5, .one_word
  bnez t3, .character
  lx a1, 0(t4)
.character:
  beq t5, t2, .one_word
  lbu t0, 0(a1)
  add a1, a1, 1
  add t5, t5, 1
  bnez t0, .character
.one_word:
  li t5, 1
  j .skip

putc fputc:
  lbu t0, 0(a1)
putchar:
  and a0, a0, 255
  ret
fflush:
  beqz a0, .return
  probe read 1
_IO_cleanup:
  j .zero
# Output to these streams would matter, so they make a system call that is not modelled.
fmemopen open_memstream fopencookie:
  li a7, -1
  j .system
fwrite:
  mul t0, a1, a2
  beqz t0, .zero
  lbu t1, 0(a3)
.written:
  probe read 1
  add a0, a0, 1
  add t0, t0, -1
  bnez t0, .written
  mv a0, a2
  ret

# ---- The system

# glibc only asks what size of buffer suits a stream.
_IO_file_stat:
.minus_one:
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
  bne a0, t0, .minus_one
  mv a0, t1
  ret

.when dynamic

# A file that has `exit` itself runs that, with the functions that are registered for it.
exit:
  j _exit
