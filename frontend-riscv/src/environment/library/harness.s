# What takes the place of a program's own functions of these names. `assemble.rs` reads it.
#
# Nothing in this folder calls, so `ra` always tells where the program is. Memory is touched a byte
# at a time and never past what the C standard allows, so each access can be checked.

.when always

# ---- Harnesses

caffeine_assert __CPROVER_assert __CPROVER_precondition __CPROVER_postcondition:
  bnez a0, .return
  fail assertion "an assertion fails"
caffeine_assume klee_assume __VERIFIER_assume __CPROVER_assume:
  bnez a0, .return
  discard
.return:
  ret
klee_silent_exit:
  finish
rust_begin_unwind:
  fail assertion "the program panics"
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
__VERIFIER_nondet_schar __VERIFIER_nondet_signed_char:
  nondet signed 8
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

__rotor_nondet_pair:
  nondet unsigned xlen
  mv a1, a0
  nondet unsigned xlen
  ret

# ---- What `wrappers.c` and `harness.c` ask

__rotor_object_start:
  describe
  mv a0, t0
  ret
__CPROVER_OBJECT_SIZE:
  describe
  mv a0, t1
  ret
__rotor_object_flags:
  describe
  mv a0, t2
  ret
__rotor_same_object:
  same object
  ret
__rotor_overlap:
  j .overlap

# ---- UBSan

__ubsan_handle_out_of_bounds:
  report out-of-bounds "an index is outside its array"
  ret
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
  fail invalid-jump "code is reached that must not be"
