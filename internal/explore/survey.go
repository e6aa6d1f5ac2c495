package explore

import (
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/sweep"
	"github.com/dst/dst/internal/sim/kernel"
)

// Survey makes [Run] suit a test that knows nothing of simulation. It goes on
// after a failure, to count how often the test fails, and it runs the seeds in
// worker processes, so that no test can end the run of the others.
type Survey struct {
	// Share, if -budget is given, returns this test's part of it.
	Share func(budget time.Duration) time.Duration
	// Command takes the place of explain.Command.
	Command func(test string, flags ...string) string
	// Judge sees the result before it is told, and may change it. Skip is the reason
	// that a seed gave for skipping. Judge returns the reason to give instead.
	Judge func(result *report.Sweep, skip string) string
}

// countingTime is how long a survey goes on after its first failure.
const countingTime = 3 * time.Second

// surveyed returns a test of whether a survey's job has seen enough.
func surveyed() func(*sweep.Job) bool {
	var failedAt time.Time
	return func(j *sweep.Job) bool {
		if j.Sweep.Failed > 0 && failedAt.IsZero() {
			failedAt = time.Now()
		}
		for _, c := range j.Sweep.Causes {
			if kernel.EndsProcess(c.Property) {
				return true
			}
		}
		return j.Sweep.Skipped > 0 || j.Sweep.Failed > 0 && time.Since(failedAt) > countingTime
	}
}
