package rand

import "runtime"

func detsimRand() uint64 { return runtime.DetsimRand() }

func detsimActive() bool { return runtime.DetsimActive() }

// detsimGlobal stands in for the global generator, which may have been seeded
// from the real clock.
var detsimGlobal = New(detsimSource{})

type detsimSource struct{}

func (detsimSource) Seed(int64)     {}
func (detsimSource) Int63() int64   { return int64(detsimRand() >> 1) }
func (detsimSource) Uint64() uint64 { return detsimRand() }
