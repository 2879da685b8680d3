/* The single chase, unrolled so that the loop costs nothing. */
#include "probes/mem/walk.h"

	.text

	.globl	walk_one
	.type	walk_one, %function
	.p2align 6
walk_one:
1:	.rept	WALK_LOADS
	ldr	x0, [x0]
	.endr
	subs	x1, x1, #1
	b.ne	1b
	ret
	.size	walk_one, . - walk_one

	.section .note.GNU-stack, "", %progbits
