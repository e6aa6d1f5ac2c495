package shrink

import (
	"slices"

	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

// simplify runs each orderly pass once, and reports whether they got far
// enough to be worth repeating.
func (s *shrinker) simplify() bool {
	before := s.cost
	s.dropKinds()
	s.dropChunks(func() int { return len(s.best.Faults) }, s.withoutFaults)
	s.lowerSettings()
	s.dropChunks(func() int { return s.best.Ops() }, s.withoutOps)
	return s.running() && s.cost < before-0.05
}

// dropKinds tries the run with no faults, with no sites, and without each kind.
func (s *shrinker) dropKinds() {
	drop := func(match func(kernel.Fault) bool) {
		c := s.best.Clone()
		if c.Faults = slices.DeleteFunc(c.Faults, match); len(c.Faults) < len(s.best.Faults) {
			s.try(c)
		}
	}
	drop(func(kernel.Fault) bool { return true })
	drop(func(f kernel.Fault) bool { return f.Site })
	tried := map[string]bool{}
	for _, f := range s.best.Faults {
		if !tried[f.Kind] {
			tried[f.Kind] = true
			drop(func(other kernel.Fault) bool { return other.Kind == f.Kind })
		}
	}
}

// maxChunks bounds one sweep over a long list, leaving time for the others.
const maxChunks = 256

// dropChunks deletes halves, then quarters, and so on. It works from the end,
// where a deletion disturbs the least.
func (s *shrinker) dropChunks(count func() int, without func(from, to int) saved.Case) {
	for size := count(); size > 0 && size*maxChunks >= count(); size /= 2 {
		for to := count(); to > 0 && s.running(); to = min(to-size, count()) {
			s.try(without(max(to-size, 0), to))
		}
	}
}

func (s *shrinker) withoutFaults(from, to int) saved.Case {
	c := s.best.Clone()
	c.Faults = slices.Delete(c.Faults, from, to)
	return c
}

func (s *shrinker) withoutOps(from, to int) saved.Case {
	c := s.best.Clone()
	kept := map[string][]int{}
	for _, o := range slices.Delete(performed(c.Keep, &s.best.Result), from, to) {
		kept[o.name] = append(kept[o.name], o.n)
	}
	for _, count := range s.best.Result.Ops {
		c.Keep[count.Name] = saved.RangesOf(kept[count.Name])
	}
	return c
}

// lowerSettings bisects each setting toward its minimum.
func (s *shrinker) lowerSettings() {
	const bisections = 6
	for _, setting := range s.loose() {
		lo, hi := setting.Min, setting.N
		for i, n := 0, lo; i < bisections && n < hi; i, n = i+1, lo+(hi-lo)/2 {
			c := s.best.Clone()
			if c.Settings[setting.Name] = setting.Format(n); s.try(c) {
				hi = n
			} else {
				lo = n + 1
			}
		}
	}
}

// loose returns the settings that may be lowered.
func (s *shrinker) loose() []kernel.Setting {
	return slices.DeleteFunc(slices.Clone(s.best.Result.Settings), func(setting kernel.Setting) bool {
		_, fixed := s.Fixed[setting.Name]
		return fixed || setting.N <= setting.Min
	})
}
