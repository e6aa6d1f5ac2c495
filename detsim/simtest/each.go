package simtest

import (
	"maps"
	"strconv"

	"github.com/dst/dst/internal/explore/spec"
	"github.com/dst/dst/internal/sim/kernel"
)

// Each runs each of the test's seeds n times, with the named setting of [T.Int] at 0,
// 1 and so on. Those runs are the same until the setting makes a difference, so a
// test can try every one of a list of cases: a crash at each step of one workload, say.
//
// The runs are numbered from the first seed up, and a failure and -seed use that number.
// The flags -seeds and -budget do not apply. A sweep does, and counts on past n.
// A [Search] with this option follows -set, so that it can count the cases for a [Run].
func Each(name string, n int) Option {
	return Option{func(c *config) { c.each = enumeration{name: name, values: uint64(max(n, 0))} }}
}

// enumeration is what Each has asked for, if it has a name.
type enumeration struct {
	name         string
	values       uint64
	first, seeds uint64 // the test's own
}

// spread asks for a run of each seed with each value.
func (e *enumeration) spread(o *spec.Options) {
	if e.name != "" {
		e.first, e.seeds = o.FirstSeed, o.Seeds
		o.Seeds *= e.values
		o.Exhaustive = true
	}
}

// choose turns the number of a run into its seed and its value. It must not use e.values: a test may
// have got that number from a Search, which a worker process skips.
func (e *enumeration) choose(c *kernel.Config) {
	if e.name == "" {
		return
	}
	nth := c.Seed - e.first
	c.Seed = e.first + nth%e.seeds
	settings := map[string]string{e.name: strconv.FormatUint(nth/e.seeds%(1<<31), 10)}
	maps.Copy(settings, c.Plan.Settings)
	c.Plan.Settings = settings
}
