package tricky

import . "github.com/dst/dst/internal/sim/globals/testdata/lib"

// Its initialiser needs this file's import, and comes before one in another file.
var fromDot = Array[3] + plain

func init() { Order = append(Order, "dot") }

func dotted() any { Array[0]++; return Array[0] + fromDot }
