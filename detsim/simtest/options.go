package simtest

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/native"
	"github.com/dst/dst/internal/sim/world"
)

// Option changes how [Run] or [Search] runs a simulation.
type Option struct{ apply func(*config) }

type config struct {
	firstSeed, seeds  uint64
	settings          map[string]string
	timeLimit         time.Duration
	buggify           kernel.Buggify
	disabled, enabled []string
	fresh             bool
	native            native.Options
}

func defaultConfig() config {
	return config{
		firstSeed: 1, seeds: 100, settings: map[string]string{}, timeLimit: time.Hour,
		buggify: kernel.Buggify{Runs: 0.8, Active: 0.25, Fire: 0.25},
	}
}

// Seeds sets how many seeds run when no flag says otherwise. The default is 100.
func Seeds(n int) Option { return Option{func(c *config) { c.seeds = uint64(max(n, 0)) }} }

// FirstSeed sets the seed to count up from when no flag says otherwise. The
// default is 1.
func FirstSeed(seed uint64) Option { return Option{func(c *config) { c.firstSeed = seed }} }

// Set fixes a named setting in every run, in place of the value that the seed
// would draw. See [T.Int] and [T.Setting].
func Set(name, value string) Option { return Option{func(c *config) { c.settings[name] = value }} }

// TimeLimit fails a run that has not ended after d of simulated time. The
// default is an hour, and zero means none.
func TimeLimit(d time.Duration) Option { return Option{func(c *config) { c.timeLimit = d }} }

// Buggify sets the chance that a site is active in a run, and the chance that
// an active site fires when reached. Both default to 0.25. Buggify(0, 0) turns
// all sites off, those of the devices too.
func Buggify(active, fire float64) Option {
	return Option{func(c *config) { c.buggify.Active, c.buggify.Fire = active, fire }}
}

// Disable turns off the buggify sites and the kinds of injected fault that
// match: "disk/*" or "power-loss", for instance. Patterns are [path.Match]'s.
func Disable(patterns ...string) Option {
	return Option{func(c *config) { c.disabled = append(c.disabled, patterns...) }}
}

// Enable turns on faults that are off by default, such as "disk/bit-rot".
func Enable(patterns ...string) Option {
	return Option{func(c *config) { c.enabled = append(c.enabled, patterns...) }}
}

func (c *config) validate() error {
	if c.seeds == 0 {
		return fmt.Errorf("simtest.Seeds needs a count of at least 1")
	}
	if b := c.buggify; !(b.Active >= 0 && b.Active <= 1 && b.Fire >= 0 && b.Fire <= 1) {
		return fmt.Errorf("simtest.Buggify(%v, %v): chances are from 0 to 1", b.Active, b.Fire)
	}
	for _, pattern := range slices.Concat(c.disabled, c.enabled) {
		names := faultNames()
		if !slices.ContainsFunc(names, func(name string) bool { return matches([]string{pattern}, name) }) {
			return fmt.Errorf("no fault matches %q; the faults are %s", pattern, strings.Join(names, ", "))
		}
	}
	return nil
}

func faultNames() []string {
	names := world.Kinds()
	for _, s := range kernel.Sites() {
		if !s.Probe {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return names
}

func (c *config) allows(s *kernel.Site) bool {
	return !matches(c.disabled, s.Name) && (!s.OptIn || matches(c.enabled, s.Name))
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // validate refuses a pattern that matches nothing
		return ok
	})
}
