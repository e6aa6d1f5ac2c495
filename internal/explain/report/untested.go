package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dst/dst/internal/explain/eventlog"
)

// Untested gives the reasons why seeds that did not fail are still no pass. It is
// empty if a seed failed, since the search may have ended there.
func (t *Tally) Untested() (reasons []string) {
	if t.Failed > 0 || t.Seeds == t.Skipped {
		return nil
	}
	e, seeds := t.Evidence, Counted(t.Seeds, "seed")
	add := func(format string, args ...any) { reasons = append(reasons, fmt.Sprintf(format, args...)) }
	for _, name := range e.names(Countable, false) {
		if !slices.ContainsFunc(t.Coverage, func(p Point) bool { return p.Name == name }) {
			add("Failure.Count names %q, which is no probe, buggify site or kind of fault", name)
		}
	}
	if t.Seeds == t.Skipped+t.Excused() {
		// These runs were all cut short, so they do not show which other names exist.
		add("no seed passed: of %s, %s met a known cause and %s skipped", seeds, Number(t.Excused()), Number(t.Skipped))
		return reasons
	}
	for _, name := range e.names(Held, false) {
		add("this held in none of %s: %s", seeds, name)
	}
	if hosts := e.names(HostRan, false); len(hosts) > 0 {
		add("%s never took a step in %s: hosts run only while the test waits", eventlog.Abridge(hosts, 12), seeds)
	}
	for _, name := range e.names(Used, false) {
		add("simtest.Set or Failure.Setting %s", e.unused(name))
	}
	for _, name := range e.names(HostExists, false) {
		if _, exists := e[HostRan][name]; !exists {
			add("Failure.Output names %q, which is no host of any run", name)
		}
	}
	return reasons
}

func (e Evidence) unused(setting string) string {
	used := cmp.Or(strings.Join(e.names(Used, true), ", "), "(none)")
	return fmt.Sprintf("names %q, which no run used; the settings are: %s", setting, used)
}

// Whole reports whether the sweep has finished, with all its shards. Only then can it be judged,
// since a shard may lack evidence that another has.
func (s *Sweep) Whole() bool { return s.Stopped == "" && len(s.Plan.Shards) == s.Plan.Of }

// Untested is that of the tally, once the sweep is whole.
func (s *Sweep) Untested() []string {
	if !s.Whole() {
		return nil
	}
	return s.Tally.Untested()
}

// Untested gives the reasons of all the sweeps of a joined report.
func (r *Report) Untested() (reasons []string) {
	for _, s := range r.Sweeps {
		for _, reason := range s.Untested() {
			reasons = append(reasons, s.Name()+": "+reason)
		}
	}
	return append(reasons, r.UnusedFlags()...)
}

// UnusedFlags tells of each name in -set that none of the sweeps used. The flag goes
// to every test, and may be meant for only one.
func (r *Report) UnusedFlags() (reasons []string) {
	total := r.Total()
	if total.Failed > 0 || total.Seeds == total.Skipped || slices.ContainsFunc(r.Sweeps, func(s *Sweep) bool { return !s.Whole() }) {
		return nil
	}
	for _, name := range total.Evidence.names(FlagUsed, false) {
		reasons = append(reasons, "-set "+total.Evidence.unused(name))
	}
	return reasons
}
