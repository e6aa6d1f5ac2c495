#include "textflag.h"

DATA ·defined+0(SB)/8, $30
GLOBL ·defined(SB), NOPTR, $8

TEXT ·read(SB), NOSPLIT, $0-8
	MOVQ ·set(SB), AX
	MOVQ AX, ret+0(FP)
	RET
