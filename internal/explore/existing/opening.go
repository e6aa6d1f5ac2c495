package existing

import (
	"maps"

	"github.com/dst/dst/internal/sim/kernel"
)

// A schedule is one way to interleave goroutines, given as the values of four settings.
type schedule struct{ scheduler, dropPeriod, switching, stalls string }

// opening has the schedules of the first seeds, from 1. Real flaky tests fail most under
// frequent switches, with a stall at lines that seldom run, so those come first. Some need
// the whole process to stop, and some need one goroutine to run on undisturbed.
var opening = []schedule{
	{"pct", "100", "often", "by-line"},
	{"uniform", "", "sometimes", "together"},
	{"uniform", "", "often", "by-line"},
	{"pct", "100", "never", "evenly"},
	{"pct", "1000", "often", "by-line"},
	{"uniform", "", "rarely", "by-line"},
	{"pct", "10", "often", "together"},
	{"pct", "10", "sometimes", "by-line"},
}

// openingSeeds go round the opening three times, since even the right kind of schedule
// exposes a flaky test in only about one seed of ten.
const openingSeeds = 24

// open gives a run its schedule if its seed is one of the opening. That depends only on
// the seed's number, so the seed replays alone. Flags and saved failures overrule it.
func open(c *kernel.Config) {
	if c.Seed == 0 || c.Seed > openingSeeds {
		return
	}
	s := opening[(c.Seed-1)%uint64(len(opening))]
	settings := map[string]string{"scheduler": s.scheduler, "switching": s.switching, "scheduler.stalls": s.stalls}
	if s.dropPeriod != "" {
		settings["scheduler.drop-period"] = s.dropPeriod
	}
	maps.Copy(settings, c.Plan.Settings)
	c.Plan.Settings = settings
	if c.Buggify.Runs > 0 {
		c.Buggify.Runs, c.Buggify.Active = 1, 1
	}
}
