package monitor

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// lastReport is empty if the process ended outside every simulation.
func lastReport(simulations []*simulation, now time.Time) string {
	cutOff := map[string]bool{} // top-level tests
	for _, s := range simulations {
		cutOff[s.Top] = cutOff[s.Top] || !s.Over
	}
	var b strings.Builder
	for _, s := range simulations {
		if cutOff[s.Top] {
			for _, f := range s.found {
				fmt.Fprintf(&b, "\ndetsim: before its process ended, %s had found this:\n%s\n", s.Test, f.Text)
			}
		}
	}
	runs := 0
	for _, s := range simulations {
		if s.Over {
			continue
		}
		slices.Sort(s.running)
		for _, seed := range slices.Compact(s.running) {
			b.WriteString("\n" + s.interruption(seed, now) + "\n")
			runs++
		}
	}
	if runs > 1 {
		fmt.Fprintf(&b, "\ndetsim: these %d runs were under way at once; replay each to find the one to blame\n", runs)
	}
	return b.String()
}

func (s *simulation) interruption(seed uint64, now time.Time) string {
	when := "when the process ended"
	if !s.Deadline.IsZero() && !now.Before(s.Deadline) {
		when = "at go test's timeout"
	}
	switch {
	case s.File != "":
		return fmt.Sprintf("detsim: %s (seed %d) of %s was running %s\nreplay:   %s", s.File, seed, s.Test, when, s.Replay)
	case s.Shrinking:
		return fmt.Sprintf("detsim: seed %d of %s was being shrunk %s; DETSIM_SHRINK=0 leaves that out", seed, s.Test, when)
	}
	return fmt.Sprintf("detsim: seed %d of %s was running %s\nreplay:   %s%d", seed, s.Test, when, s.Replay, seed)
}
