# The functions that optimisers put in place of loops, or inline. They go a byte at a time, to keep
# step with those loops. It assembles for every base ISA.

.macro function name
  .section .text.\name,"ax"
  .weak \name
  .type \name,@function
  .balign 4
\name:
.endm

function memset
  mv a3, a0
1:beqz a2, 2f
  sb a1, 0(a3)
  addi a3, a3, 1
  addi a2, a2, -1
  j 1b
2:ret
.size memset, . - memset

# Objects that overlap are undefined behaviour, but compilers copy a record onto itself.
function memcpy
  beq a0, a1, 1f
  sub a3, a0, a1
  bltu a3, a2, 3f
  sub a3, a1, a0
  bltu a3, a2, 3f
1:mv a3, a0
2:beqz a2, 4f
  lbu a4, 0(a1)
  sb a4, 0(a3)
  addi a1, a1, 1
  addi a3, a3, 1
  addi a2, a2, -1
  j 2b
3:ebreak
4:ret
.size memcpy, . - memcpy

function memmove
  mv a3, a0
  bltu a1, a0, 2f
1:beqz a2, 3f
  lbu a4, 0(a1)
  sb a4, 0(a3)
  addi a1, a1, 1
  addi a3, a3, 1
  addi a2, a2, -1
  j 1b
2:beqz a2, 3f
  addi a2, a2, -1
  add a4, a1, a2
  lbu a4, 0(a4)
  add a3, a0, a2
  sb a4, 0(a3)
  j 2b
3:ret
.size memmove, . - memmove

function memcmp
1:beqz a2, 2f
  lbu a3, 0(a0)
  lbu a4, 0(a1)
  bne a3, a4, 3f
  addi a0, a0, 1
  addi a1, a1, 1
  addi a2, a2, -1
  j 1b
2:li a0, 0
  ret
3:sub a0, a3, a4
  ret
.size memcmp, . - memcmp

function strlen
  mv a1, a0
1:lbu a2, 0(a1)
  beqz a2, 2f
  addi a1, a1, 1
  j 1b
2:sub a0, a1, a0
  ret
.size strlen, . - strlen

function strcmp
1:lbu a2, 0(a0)
  lbu a3, 0(a1)
  bne a2, a3, 2f
  addi a0, a0, 1
  addi a1, a1, 1
  bnez a2, 1b
2:sub a0, a2, a3
  ret
.size strcmp, . - strcmp

function strcpy
  mv a2, a0
1:lbu a3, 0(a1)
  sb a3, 0(a2)
  addi a1, a1, 1
  addi a2, a2, 1
  bnez a3, 1b
  ret
.size strcpy, . - strcpy

function strncmp
1:beqz a2, 2f
  lbu a3, 0(a0)
  lbu a4, 0(a1)
  bne a3, a4, 3f
  addi a0, a0, 1
  addi a1, a1, 1
  addi a2, a2, -1
  bnez a3, 1b
2:li a0, 0
  ret
3:sub a0, a3, a4
  ret
.size strncmp, . - strncmp

function memchr
  andi a1, a1, 255
1:beqz a2, 2f
  lbu a3, 0(a0)
  beq a3, a1, 3f
  addi a0, a0, 1
  addi a2, a2, -1
  j 1b
2:li a0, 0
3:ret
.size memchr, . - memchr

function strchr
  andi a1, a1, 255
1:lbu a2, 0(a0)
  beq a2, a1, 2f
  addi a0, a0, 1
  bnez a2, 1b
  li a0, 0
2:ret
.size strchr, . - strchr

function strrchr
  andi a1, a1, 255
  mv a3, a0
  li a0, 0
1:lbu a2, 0(a3)
  bne a2, a1, 2f
  mv a0, a3
2:addi a3, a3, 1
  bnez a2, 1b
  ret
.size strrchr, . - strrchr

function strspn
  mv a2, a0
1:lbu a3, 0(a2)
  mv a4, a1
2:lbu a5, 0(a4)
  beqz a5, 3f
  addi a4, a4, 1
  bne a5, a3, 2b
  addi a2, a2, 1
  j 1b
3:sub a0, a2, a0
  ret
.size strspn, . - strspn

function strcspn
  mv a2, a0
1:lbu a3, 0(a2)
  mv a4, a1
2:lbu a5, 0(a4)
  beq a5, a3, 3f
  addi a4, a4, 1
  bnez a5, 2b
  addi a2, a2, 1
  j 1b
3:sub a0, a2, a0
  ret
.size strcspn, . - strcspn
