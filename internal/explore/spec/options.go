package spec

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// Options are a test's choices of seeds and faults. Flags override them.
type Options struct {
	FirstSeed, Seeds uint64
	Settings         map[string]string
	TimeLimit        time.Duration
	Buggify          kernel.Buggify
	// Disabled and Enabled hold patterns of the names of sites and kinds of fault.
	Disabled, Enabled []string
	// Only, if not nil, disables all that it does not match.
	Only []string
	// Fresh gives every run a new process.
	Fresh bool
	// KeepGoing goes on after a failure, as -report does.
	KeepGoing bool
	// Exhaustive says that the seeds are a list of cases, whose length no flag changes.
	Exhaustive bool
	// Leaks has each run look for what it leaves behind.
	Leaks bool
	// Known lists the causes of failure that the test expects.
	Known []Known
	// Survey is set for a test that was not written as a simulation.
	Survey *Survey
}

// DefaultOptions are those of a test that gives none.
func DefaultOptions() Options {
	return Options{
		FirstSeed: 1, Seeds: 100, Settings: map[string]string{}, TimeLimit: time.Hour,
		Buggify: kernel.Buggify{Runs: 0.8, Active: 0.25, Fire: 0.25},
	}
}

// Disables reports whether the site or kind of fault with this name is turned off.
func (o *Options) Disables(name string) bool {
	return matches(o.Disabled, name) || o.Only != nil && !matches(o.Only, name)
}

func (o *Options) validate() error {
	if o.Seeds == 0 {
		return fmt.Errorf("simtest.Seeds needs a count of at least 1")
	}
	if b := o.Buggify; !(b.Active >= 0 && b.Active <= 1 && b.Fire >= 0 && b.Fire <= 1) {
		return fmt.Errorf("simtest.Buggify(%v, %v): chances are from 0 to 1", b.Active, b.Fire)
	}
	for _, pattern := range slices.Concat(o.Disabled, o.Enabled) {
		names := FaultNames()
		if !slices.ContainsFunc(names, func(name string) bool { return matches([]string{pattern}, name) }) {
			return fmt.Errorf("no fault matches %q; the faults are %s", pattern, strings.Join(names, ", "))
		}
	}
	for _, k := range o.Known {
		if strings.TrimSpace(k.Name) == "" || k.Matches == nil {
			return fmt.Errorf("simtest.Known(%q) needs a name and a function", k.Name)
		}
	}
	return nil
}

// FaultNames lists the kinds of fault and the sites.
func FaultNames() []string {
	names := append(world.Kinds(), kernel.Hold)
	for _, s := range kernel.Sites() {
		if !s.Probe {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Allows reports whether faults may be injected at a site.
func (o *Options) Allows(s *kernel.Site) bool {
	return !o.Disables(s.Name) && (!s.OptIn || matches(o.Enabled, s.Name))
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name) // validate refuses a pattern that matches nothing
		return ok
	})
}

// MayGoUnused reports whether a setting may exist although no run uses it. That is so for the
// simulator's own, and for one whose owner is fixed to be off, as "crashes" owns "crashes.kind".
func MayGoUnused(name string, fixed map[string]string) bool {
	for owner, value := range fixed {
		if strings.HasPrefix(name, owner+".") && (strings.EqualFold(value, "off") || strings.EqualFold(value, "false")) {
			return true
		}
	}
	return slices.Contains(kernel.OwnSettings(), name)
}

// Countable reports whether name is that of a probe, a site or a kind of fault.
func Countable(name string) bool {
	return kernel.TypeAtSite(name) == kernel.Switched || slices.Contains(FaultNames(), name) ||
		slices.ContainsFunc(kernel.Sites(), func(s *kernel.Site) bool { return s.Name == name })
}
