/* The loops of loops.h for aarch64. x0 counts the rounds, and x1 is the argument. */
#include "probes/cpu/loops.h"

	.arch	armv8-a+sve
	.text

	.macro	function name
	.globl	\name
	.type	\name, %function
	.p2align 4
\name:
	.endm

	.macro	rounds_begin
	.p2align 6
1:
	.endm

	.macro	rounds_end
	subs	x0, x0, #1
	b.ne	1b
	.endm

	.macro	end name
	ret
	.size	\name, . - \name
	.endm

/* The results go round several registers, because a core that issues in order would make each
 * instruction wait for the last one that wrote the same register. */
	.macro	integer_loops chain, spread, operation
function \chain
	mov	x2, #3
	rounds_begin
	.rept	LOOP_OPS
	\operation x2, x2, x2
	.endr
	rounds_end
end \chain
function \spread
	rounds_begin
	.rept	LOOP_OPS / 8
	.irp	n, 2, 3, 4, 5, 6, 7, 8, 9
	\operation x\n, x1, x1
	.endr
	.endr
	rounds_end
end \spread
	.endm
integer_loops loop_add_chain, loop_add_spread, add
integer_loops loop_multiply_chain, loop_multiply_spread, mul

/* A division's time depends on the size of the quotient, so the dividend always has 64 bits. */
	.macro	divisions name, kept
function \name
	ldr	x3, =0xd1342543de82ef95
	ldr	x4, =1000003
	rounds_begin
	.rept	LOOP_DIVIDES
	orr	x2, x3, \kept
	udiv	x2, x2, x4
	.endr
	rounds_end
end \name
	.ltorg
	.endm
divisions loop_divide_chain, x2
divisions loop_divide_spread, xzr

function loop_float_chain
	fmov	d0, #1.0
	fmov	d1, #1.0
	rounds_begin
	.rept	LOOP_OPS
	fmul	d0, d0, d1
	.endr
	rounds_end
end loop_float_chain

/* The chain runs through a factor. Through the addend, many cores would take half as long. */
function loop_fma_chain
	fmov	d0, #1.5
	fmov	d1, #0.5
	rounds_begin
	.rept	LOOP_OPS
	fmadd	d0, d0, d1, d1
	.endr
	rounds_end
end loop_fma_chain

/* Twenty-four accumulators cover six pipes with a latency of four cycles. Two of them are among the
 * registers that a function must preserve. */
#define ACCUMULATORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, \
	28, 29

/* `operation` is a macro that takes the number of an accumulator. */
	.macro	float_spread name, fill, operation
function \name
	stp	d8, d9, [sp, #-16]!
	.irp	n, ACCUMULATORS, 30, 31
	\fill	\n
	.endr
	rounds_begin
	.rept	LOOP_OPS / 24
	.irp	n, ACCUMULATORS
	\operation \n
	.endr
	.endr
	rounds_end
	ldp	d8, d9, [sp], #16
end \name
	.endm

	.macro	fill_neon n
	fmov	v\n\().2d, #1.0625
	.endm
	.macro	fill_sve n
	ptrue	p0.d
	fmov	z\n\().d, #1.0625
	.endm
	.macro	multiply_scalar n
	fmul	d\n, d30, d31
	.endm
	.macro	fma_scalar n
	fmadd	d\n, d30, d31, d\n
	.endm
	.macro	fma_neon n
	fmla	v\n\().2d, v30.2d, v31.2d
	.endm
	.macro	fma_sve n
	fmla	z\n\().d, p0/m, z30.d, z31.d
	.endm
float_spread loop_float_spread, fill_neon, multiply_scalar
float_spread loop_fma_spread, fill_neon, fma_scalar
float_spread loop_fma_128, fill_neon, fma_neon
float_spread loop_fma_sve, fill_sve, fma_sve

function sve_doubles
	cntd	x0
end sve_doubles

	.macro	forwarding name, stored, offset, loaded
function \name
	rounds_begin
	.rept	LOOP_OPS
	str	\stored, [x1]
	ldr	\loaded, [x1, #\offset]
	.endr
	rounds_end
end \name
	.endm
forwarding loop_forward_chain, x2, 0, x2
forwarding loop_partial_forward_chain, x2, 4, w2
forwarding loop_blocked_forward_chain, w2, 0, x2

/* The next round's bits are made first, so that no branch has to wait for them. */
function loop_branches
	ldr	x2, [x1]
	ldp	x3, x4, [x1, #8]
	rounds_begin
	mov	x5, x2
	madd	x2, x2, x3, x4
	.set	bit, 64
	.rept	LOOP_BRANCHES
	.set	bit, bit - 1
	tbnz	x5, #bit, 2f
	nop
	.p2align 4
2:
	.endr
	rounds_end
	str	x2, [x1]
end loop_branches

/* Copies between registers. Integer and vector copies alternate, so that neither register file
 * fills before the reorder buffer does. Some cores pack two NOPs into one entry, which would make
 * the window look larger than it is. */
	.macro	fillers
	.rept	MOST_FILLERS / 2
	mov	x7, x1
	mov	v1.16b, v0.16b
	.endr
	.endm

/* It jumps into each run of fillers at the right distance from its end. */
function loop_window
	ldp	x2, x3, [x1]
	ldr	x4, [x1, #16]
	adr	x5, 2f
	adr	x6, 3f
	sub	x5, x5, x4, lsl #2
	sub	x6, x6, x4, lsl #2
	rounds_begin
	ldr	x2, [x2]
	br	x5
	fillers
2:	ldr	x3, [x3]
	br	x6
	fillers
3:	rounds_end
end loop_window

function flush_lines
	rounds_begin
	ldr	x2, [x1], #8
	dc	civac, x2
	rounds_end
	dsb	ish
	isb
end flush_lines

	.section .note.GNU-stack, "", %progbits
