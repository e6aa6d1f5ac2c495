package existing

import (
	"fmt"
	"time"

	"github.com/dst/dst/internal/explain/report"
)

// newsInterval is how often a test says how far it has come.
const newsInterval = 200 * time.Millisecond

// News is what a test tells the command while it runs. It cannot print that, since the go
// command holds back a package's output.
type News struct {
	Package, Test string
	Seeds, Failed uint64
	// Failure, if set, tells of a new cause, with its replay command.
	Failure string
}

// reporter sends the news of one test.
type reporter struct {
	path string
	News
	sentAt time.Time
	told   map[string]bool // by the key of a cause
}

// progress is the survey's Progress. While every seed fails alike it tells of no failure,
// since a real run may yet put the blame on the simulator.
func (r *reporter) progress(s *report.Sweep) {
	r.Seeds, r.Failed = s.Seeds, s.Failed
	if len(s.Causes) > len(r.told) && !failsAlike(s, s.Causes) {
		for _, c := range s.ByFirstSeed() {
			if !r.told[c.Key()] {
				r.told[c.Key()] = true
				r.send(fmt.Sprintf("seed %d fails %s: %s\n  %s", c.Example.Seed, c.Property, firstLine(c), c.Example.Replay))
			}
		}
	}
	if time.Since(r.sentAt) >= newsInterval {
		r.send("")
	}
}

func (r *reporter) send(failure string) {
	r.Failure, r.sentAt = failure, time.Now()
	_ = appendTo(r.path, r.News) // The test's result will say it all again.
}
