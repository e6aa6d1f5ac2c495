package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/dst/dst/internal/explain/report"
)

// A search runs consecutive seeds, until it has spent the CPU time or has run the number of
// seeds. The other of those two is zero.
type search struct {
	variant
	first uint64
	cpu   time.Duration
	seeds uint64
	// toFailure ends it with the first seed that fails by no known cause.
	toFailure bool
}

// A search runs seeds in batches, each in a process of its own. A batch doubles the
// seeds so far, within these bounds.
const (
	longestBatch = 20 * time.Second
	firstBatch   = 8
	// firstExploredBatch is larger, since these seeds cost little beside their processes.
	firstExploredBatch = 128
)

func (s search) batch(done *report.Sweep) uint64 {
	size := uint64(firstBatch)
	if s.mode == explored {
		size = firstExploredBatch
	}
	switch {
	case s.seeds > 0:
		return s.seeds - done.Seeds
	case done.CPU > 0:
		affordable := float64(done.Seeds) * float64(min(s.cpu-done.CPU, longestBatch)) / float64(done.CPU)
		return min(max(size, done.Seeds), uint64(math.Ceil(affordable)))
	}
	return size
}

// search returns all that it ran, even with an error.
func (h *hunter) search(ctx context.Context, s search) (*report.Sweep, error) {
	total := new(report.Sweep)
	for (total.CPU < s.cpu || total.Seeds < s.seeds) && (!s.toFailure || total.Failed == 0) {
		first := s.first + total.Seeds
		ran, err := h.sweep(ctx, s.variant, first, s.batch(total))
		// The time to reach a failure is measured, and not estimated from the whole batch.
		if err == nil && s.toFailure && ran.Failed > 0 && firstFailure(ran).Seeds[0]-first+1 < ran.Seeds {
			ran, err = h.sweep(ctx, s.variant, first, firstFailure(ran).Seeds[0]-first+1)
		}
		if err != nil {
			return total, err
		}
		total.Add(&ran.Tally)
		total.CPU += ran.CPU
		if total.Skipped == total.Seeds || s.seeds > 0 && total.Skipped > 0 {
			return total, fmt.Errorf("%s skipped its seeds", s.test)
		}
	}
	return total, nil
}

func firstFailure(s *report.Sweep) *report.Cause { return s.ByFirstSeed()[0] }

func extentOf(s *report.Sweep) string {
	return fmt.Sprintf("%s and %.1f s", report.Counted(s.Seeds, "seed"), s.CPU.Seconds())
}
