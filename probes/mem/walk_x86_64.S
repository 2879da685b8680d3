/* The single chase, unrolled so that the loop costs nothing. */
#include <cet.h>

#include "probes/mem/walk.h"

	.text

	.globl	walk_one
	.type	walk_one, @function
walk_one:
	_CET_ENDBR
	mov	%rdi, %rax
	.p2align 6
1:	.rept	WALK_LOADS
	mov	(%rax), %rax
	.endr
	dec	%rsi
	jnz	1b
	ret
	.size	walk_one, . - walk_one

	.section .note.GNU-stack, "", @progbits
