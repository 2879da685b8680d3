/* The loops of loops.h for x86-64. %rdi counts the rounds, and %rsi is the argument. */
#include <cet.h>

#include "probes/cpu/loops.h"

	.section .rodata
	.p2align 3
/* x = x * factor + term converges to 1, so no value ever overflows or becomes denormal. */
factor:	.double	0.9990234375
term:	.double	0.0009765625
one:	.double	1

	.text

	.macro	function name
	.globl	\name
	.type	\name, @function
	.p2align 4
\name:
	_CET_ENDBR
	.endm

	.macro	rounds_begin
	.p2align 6
1:
	.endm

	.macro	rounds_end
	dec	%rdi
	jnz	1b
	.endm

	.macro	end name
	ret
	.size	\name, . - \name
	.endm

/* Register to register: newer Intel cores fold chains of immediates away at renaming. */
function loop_add_chain
	imul	%rdi, %rsi
	rounds_begin
	.rept	LOOP_OPS
	add	%rsi, %rax
	.endr
	rounds_end
end loop_add_chain

function loop_add_spread
	rounds_begin
	.rept	LOOP_OPS / 8
	.irp	sum, rax, rcx, rdx, rsi, r8, r9, r10, r11
	add	%rdi, %\sum
	.endr
	.endr
	rounds_end
end loop_add_spread

function loop_multiply_chain
	mov	$3, %eax
	rounds_begin
	.rept	LOOP_OPS
	imul	%rax, %rax
	.endr
	rounds_end
end loop_multiply_chain

function loop_multiply_spread
	rounds_begin
	.rept	LOOP_OPS
	imul	$77, %rsi, %rax
	.endr
	rounds_end
end loop_multiply_spread

/* A division's time depends on the size of the quotient, so the dividend always has 64 bits. */
	.macro	divisions name, restore
function \name
	movabs	$0xd1342543de82ef95, %r8
	mov	$1000003, %ecx
	rounds_begin
	.rept	LOOP_DIVIDES
	\restore %r8, %rax
	xor	%edx, %edx
	div	%rcx
	.endr
	rounds_end
end \name
	.endm
divisions loop_divide_chain, or
divisions loop_divide_spread, mov

function loop_float_chain
	movsd	one(%rip), %xmm0
	movapd	%xmm0, %xmm1
	rounds_begin
	.rept	LOOP_OPS
	mulsd	%xmm1, %xmm0
	.endr
	rounds_end
end loop_float_chain

/* Twelve accumulators cover two pipes with a latency of up to six cycles. */
#define ACCUMULATORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11

	.macro	sse_spread name, even, odd
function \name
	movsd	one(%rip), %xmm15
	unpcklpd %xmm15, %xmm15
	.irp	n, ACCUMULATORS
	movapd	%xmm15, %xmm\n
	.endr
	rounds_begin
	.rept	LOOP_OPS / 12
	.irp	n, ACCUMULATORS
	.if	\n % 2
	\odd	%xmm15, %xmm\n
	.else
	\even	%xmm15, %xmm\n
	.endif
	.endr
	.endr
	rounds_end
end \name
	.endm
sse_spread loop_float_spread, mulsd, mulsd
sse_spread loop_unfused_128, mulpd, addpd

function loop_fma_chain
	vmovsd	factor(%rip), %xmm14
	vmovsd	term(%rip), %xmm15
	vmovapd	%xmm14, %xmm0
	rounds_begin
	.rept	LOOP_OPS
	vfmadd213sd %xmm15, %xmm14, %xmm0
	.endr
	rounds_end
end loop_fma_chain

	.macro	fma_spread name, fma, fill, register
function \name
	\fill	factor(%rip), %\register\()14
	\fill	term(%rip), %\register\()15
	.irp	n, ACCUMULATORS
	vmovapd	%\register\()14, %\register\n
	.endr
	rounds_begin
	.rept	LOOP_OPS / 12
	.irp	n, ACCUMULATORS
	\fma	%\register\()15, %\register\()14, %\register\n
	.endr
	.endr
	rounds_end
	vzeroupper
end \name
	.endm
fma_spread loop_fma_spread, vfmadd213sd, vmovddup, xmm
fma_spread loop_fma_128, vfmadd213pd, vmovddup, xmm
fma_spread loop_fma_256, vfmadd213pd, vbroadcastsd, ymm
fma_spread loop_fma_512, vfmadd213pd, vbroadcastsd, zmm

	.macro	forwarding name, stored, offset, loaded
function \name
	rounds_begin
	.rept	LOOP_OPS
	mov	%\stored, (%rsi)
	mov	\offset(%rsi), %\loaded
	.endr
	rounds_end
end \name
	.endm
forwarding loop_forward_chain, rax, 0, rax
forwarding loop_partial_forward_chain, rax, 4, eax
forwarding loop_blocked_forward_chain, eax, 0, rax

/* The next round's bits are made first, so that no branch has to wait for them. */
function loop_branches
	mov	(%rsi), %rdx
	rounds_begin
	mov	%rdx, %rax
	imul	8(%rsi), %rdx
	add	16(%rsi), %rdx
	.rept	LOOP_BRANCHES
	add	%rax, %rax
	jc	2f
	nop
	.p2align 4
2:
	.endr
	rounds_end
	mov	%rdx, (%rsi)
end loop_branches

/* Copies between registers, three bytes each. Integer and vector copies alternate, so that neither
 * register file fills before the reorder buffer does. Some cores pack several NOPs into one entry,
 * which would make the window look larger than it is. */
	.macro	fillers
	.rept	MOST_FILLERS / 2
	mov	%esi, %r8d
	movaps	%xmm0, %xmm1
	.endr
	.endm

/* It jumps into each run of fillers at the right distance from its end. */
function loop_window
	mov	(%rsi), %rax
	mov	8(%rsi), %rdx
	imul	$-3, 16(%rsi), %rcx
	lea	2f(%rip), %r9
	lea	3f(%rip), %r10
	add	%rcx, %r9
	add	%rcx, %r10
	rounds_begin
	mov	(%rax), %rax
	notrack jmp *%r9
	fillers
2:	mov	(%rdx), %rdx
	notrack jmp *%r10
	fillers
3:	rounds_end
end loop_window

function flush_lines
	rounds_begin
	mov	-8(%rsi, %rdi, 8), %rax
	clflush	(%rax)
	rounds_end
	mfence
end flush_lines

	.section .note.GNU-stack, "", @progbits
