# Memory and strings.

.when libc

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
stpcpy:
  mv t1, a0
  mv t3, a1
  add a0, a0, -1
.copy_to_end:
  add a0, a0, 1
  lbu t0, 0(a1)
  sb t0, 0(a0)
  add a1, a1, 1
  bnez t0, .copy_to_end
  bgeu t1, a1, .return
  bgeu a0, t3, .overlap
  ret
strcat:
  li t1, -1
.find_end:
  add t1, t1, 1
  add t2, a0, t1
  lbu t0, 0(t2)
  bnez t0, .find_end
  j .append
# `t3` is where the source starts, and `t2` the last byte that is written.
strncat:
  add t2, a0, -1
.find_limited_end:
  add t2, t2, 1
  lbu t0, 0(t2)
  bnez t0, .find_limited_end
  mv t3, a1
.append_limited:
  beqz a2, .terminate
  lbu t0, 0(a1)
  add a1, a1, 1
  beqz t0, .terminate
  sb t0, 0(t2)
  add t2, t2, 1
  add a2, a2, -1
  j .append_limited
.terminate:
  sb zero, 0(t2)
  beq a1, t3, .return
  bgeu a0, a1, .return
  bgeu t2, t3, .overlap
  ret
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
