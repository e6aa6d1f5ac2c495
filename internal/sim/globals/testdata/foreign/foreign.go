// Package foreign has variables that assembly refers to.
package foreign

var Calls int

// Next counts in Go and adds what assembly reads.
func Next() int { Calls++; return Calls + int(read()) }
