# Output, which goes nowhere. A program with streams of its own runs the real functions.

.when output

# A stream is only looked at, which shows one that is null or closed.
perror:
  beqz a0, .return
  j puts
fputs:
  lbu t0, 0(a1)
  mv t0, a1
  falter
  bnez t0, .failed
puts:
  lbu t0, 0(a0)
  add a0, a0, 1
  bnez t0, puts
  choose
  ret
putc fputc:
  lbu t0, 0(a1)
  mv t0, a1
  falter
  bnez t0, .failed
putchar:
  mv t0, a0
  print
  and a0, a0, 255
  ret
fflush:
  beqz a0, .return
  probe
  mv t0, a0
  falter
  bnez t0, .failed
_IO_cleanup:
  j .zero
.failed:
  li a0, -1
  ret
fwrite:
  mul t0, a1, a2
  beqz t0, .zero
  lbu t1, 0(a3)
.written:
  probe
  add a0, a0, 1
  add t0, t0, -1
  bnez t0, .written
  mv t0, a3
  falter
  bnez t0, .zero
  mv a0, a2
  ret
# Output to these streams would matter, so they make a system call that is not modelled.
fmemopen open_memstream fopencookie:
  li a7, -1
  j .system

# The format at `a0` is read, with its arguments at `t4`. `t3` counts the output.
vprintf:
  add sp, sp, -frame
  mv t4, a1
  j .format
printf:
  li t4, 1
  j .spill
fprintf:
  probe
  mv t0, a0
  falter
  bnez t0, .failed
__printf_chk:
  mv a0, a1
  li t4, 2
  j .spill
__fprintf_chk:
  probe
  mv a0, a2
  li t4, 3
.spill:
  add sp, sp, -frame
  sx a1, 1(sp)
  sx a2, 2(sp)
  sx a3, 3(sp)
  sx a4, 4(sp)
  sx a5, 5(sp)
  sx a6, 6(sp)
  sx a7, 7(sp)
  li t1, word
  mul t4, t4, t1
  add t4, t4, sp
.format:
  li t3, 0
.literal:
  lbu t0, 0(a0)
  add a0, a0, 1
  beqz t0, .formatted
  li t1, '%'
  beq t0, t1, .percent
.one_byte:
  add t3, t3, 1
  j .literal
.formatted:
  add sp, sp, frame
  mv a0, t3
  ret

# `a1` is the width, `t2` the precision or negative, `t5` the size of the argument, `a7` the count
# of `l`. `a2` has a bit for each flag, by the low five bits of its character.
.percent:
  li a1, 0
  li a2, 0
  li a7, 0
  li t2, -1
  li t5, 4
.directive:
  lbu t0, 0(a0)
  add a0, a0, 1
  beqz t0, .invalid
  li t1, 'A'
  bgeu t0, t1, .letter
  li t1, '%'
  beq t0, t1, .one_byte
  li t1, '$'
  beq t0, t1, .unmodelled
  li t1, '*'
  beq t0, t1, .star
  li t1, '.'
  beq t0, t1, .precision
  li t1, '0'
  bgeu t0, t1, .digit
  li t1, 1
  and t0, t0, 31
  sll t1, t1, t0
  or a2, a2, t1
  j .directive
.digit:
  and t0, t0, 15
  li t1, 10
  bgez t2, .more_precision
  mul a1, a1, t1
  add a1, a1, t0
  j .directive
.more_precision:
  mul t2, t2, t1
  add t2, t2, t0
  j .directive
.precision:
  li t2, 0
  j .directive
.star:
  lw t0, 0(t4)
  add t4, t4, word
  beqz t2, .given_precision
  mv a1, t0
  bgez t0, .directive
  sub a1, zero, t0
  j .directive
.given_precision:
  mv t2, t0
  j .directive
.letter:
  li t1, 'd'
  beq t0, t1, .integer
  li t1, 's'
  beq t0, t1, .string
  li t1, 'u'
  beq t0, t1, .integer
  li t1, 'x'
  beq t0, t1, .integer
  li t1, 'l'
  beq t0, t1, .long
  li t1, 'c'
  beq t0, t1, .character
  li t1, 'z'
  beq t0, t1, .word_sized
  li t1, 't'
  beq t0, t1, .word_sized
  li t1, 'h'
  beq t0, t1, .short
  li t1, 'j'
  beq t0, t1, .widest
  li t1, 'L'
  beq t0, t1, .long_double
  li t1, 'i'
  beq t0, t1, .integer
  li t1, 'o'
  beq t0, t1, .integer
  li t1, 'X'
  beq t0, t1, .integer
  li t1, 'n'
  beq t0, t1, .count_so_far
  li t1, 'p'
  beq t0, t1, .one_word
  li t1, 'b'
  beq t0, t1, .skipped
  li t1, 'm'
  beq t0, t1, .invented
# From here on, a small letter is taken for its capital.
  and t0, t0, -33
  li t1, 'F'
  beq t0, t1, .floating
  li t1, 'E'
  beq t0, t1, .floating
  li t1, 'G'
  beq t0, t1, .floating
  li t1, 'A'
  beq t0, t1, .floating
  li t1, 'S'
  beq t0, t1, .unmodelled
.invalid:
  fail undefined-behaviour "a format has a directive that C does not define"
.unmodelled:
  unmodelled format
.long:
  add a7, a7, 1
  li t1, 1
  bne a7, t1, .widest
.word_sized:
  li t5, word
  j .directive
.widest:
  li t5, 8
  j .directive
.short:
  srl t5, t5, 1
  j .directive
.long_double:
  li t5, 16
  j .directive

# An argument of two words starts at an even word. A larger one is passed by its address.
.integer:
  li t1, word
  bgeu t1, t5, .narrow
  and t1, t4, word
  add t4, t4, t1
  lx a4, 0(t4)
  lx a5, 1(t4)
  add t4, t4, word
  j .fetched
.narrow:
  lx a4, 0(t4)
.fetched:
  add t4, t4, word
  digits
  j .field
.floating:
  li t1, 16
  beq t5, t1, .skipped
  li t5, 8
.skipped:
  li t1, word
  add t1, t1, word
  bne t5, t1, .one_word
  and t1, t4, word
  add t4, t4, t1
  add t4, t4, word
.one_word:
  lbu t0, 0(t4)
  print
  add t4, t4, word
.invented:
  invent
  j .field
.character:
  lbu t0, 0(t4)
  print
  add t4, t4, word
  li a3, 1
  j .field
.string:
  bnez a7, .unmodelled
  lx a4, 0(t4)
  add t4, t4, word
  li a3, 0
.string_byte:
  beq a3, t2, .field
  add t1, a4, a3
  lbu t0, 0(t1)
  beqz t0, .field
  add a3, a3, 1
  j .string_byte
# `a3` is the length of what a directive gives, which is padded to its width.
.field:
  beqz a1, .padded
  bgeu a3, a1, .padded
  mv a3, a1
.padded:
  add t3, t3, a3
  j .literal
.count_so_far:
  lx a4, 0(t4)
  add t4, t4, word
  mv t0, t3
.count_byte:
  sb t0, 0(a4)
  srl t0, t0, 8
  add a4, a4, 1
  add t5, t5, -1
  bnez t5, .count_byte
  j .literal
