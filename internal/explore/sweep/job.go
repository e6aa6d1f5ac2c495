package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/shrink"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/explore/worker"
	"github.com/dst/dst/internal/sim/kernel"
)

// MaxExplained bounds the causes of one simulation that are shrunk and drawn.
const MaxExplained = 20

// Job is the sweep of one simulation.
type Job struct {
	// Sweep is the result so far.
	Sweep *report.Sweep
	// Skip is the reason that a seed gave for skipping.
	Skip string
	// Variety counts the runs so far.
	Variety trial.Variety

	program *worker.Program
	hello   worker.Hello
	endings worker.Endings
	leads   shrink.Leads

	waiting []report.Range         // in order; the last is the seeds never yet handed out
	running []uint64               // the first seed of each batch that is out
	size    uint64                 // of the next batch
	workers int                    // that serve it now
	turned  map[*report.Cause]bool // the causes that have had their turn to be explained
}

// NewJob is for the simulation that h introduces, with the plan in h.
func NewJob(p *worker.Program, h worker.Hello) *Job {
	j := &Job{Sweep: &h.Sweep, program: p, hello: h, leads: shrink.Leads{}, size: 1, turned: map[*report.Cause]bool{}}
	j.putBack(Seeds(h.Sweep.Plan))
	return j
}

// Extend adds the next seeds to the plan. Only [Pool].Enough may call it.
func (j *Job) Extend(count uint64) {
	planned := Seeds(j.Sweep.Plan).Count
	j.Sweep.Plan.Count += count
	_, added := Seeds(j.Sweep.Plan).Cut(planned)
	j.putBack(added)
}

func (j *Job) putBack(r report.Range) {
	if r.Count > 0 {
		j.waiting = append(j.waiting, r)
		slices.SortFunc(j.waiting, func(a, b report.Range) int { return cmp.Compare(a.First, b.First) })
	}
}

// take hands out the lowest seeds, and fewer near the end, so that all the
// workers finish together.
func (j *Job) take(workers int) report.Range {
	batch, rest := j.waiting[0].Cut(min(j.size, j.waiting[len(j.waiting)-1].Count/uint64(workers)+1))
	j.waiting = j.waiting[1:]
	j.putBack(rest)
	j.running = append(j.running, batch.First)
	return batch
}

func (j *Job) release(batch report.Range) {
	j.running = slices.DeleteFunc(j.running, func(first uint64) bool { return first == batch.First })
}

// finish takes the answer to a batch, and aims the next at half of BatchTime.
func (j *Job) finish(batch report.Range, reply *worker.Reply, took time.Duration) {
	done := reply.Tally.Seeds
	_, rest := batch.Cut(done)
	j.putBack(rest)
	j.Sweep.Add(&reply.Tally)
	j.Variety.Add(reply.Variety)
	j.Sweep.Busy += took
	j.Sweep.CPU += reply.CPU
	j.Skip = cmp.Or(reply.Skip, j.Skip)
	j.size = max(1, min(4*j.size, done*uint64(worker.BatchTime/2)/uint64(max(took, 1))))
}

// blame fails the seed in which a worker died. The tally of the batch died too,
// so its other seeds go back.
func (j *Job) blame(batch report.Range, d *worker.Death) {
	before, rest := batch.Cut((d.Seed - batch.First) / batch.Step)
	culprit, after := rest.Cut(1)
	j.putBack(before)
	j.putBack(after)
	j.size = max(1, j.size/2)
	j.Sweep.CPU += d.CPU
	j.Sweep.Add(&report.Tally{Seeds: 1, Failed: 1, Ran: report.Ranges{culprit}, Causes: []*report.Cause{j.cause(d.Seed, d.Failure(), "")}})
}

// cause tells a failure that its worker could not. More flags may follow the seed.
func (j *Job) cause(seed uint64, f *kernel.Failure, more string) *report.Cause {
	replay := fmt.Sprint(j.hello.Replay, seed, more)
	return &report.Cause{
		Property: f.Property, Place: f.Place, Count: 1, Seeds: []uint64{seed},
		Example: report.Example{
			Seed: seed, Message: f.Message, Replay: replay,
			Text: fmt.Sprintf("detsim: seed %d fails %s\n  %s\n\nreplay:   %s", seed, f.Property, strings.ReplaceAll(f.Message, "\n", "\n  "), replay),
		},
	}
}

// dropAfter forgets the waiting seeds above seed.
func (j *Job) dropAfter(seed uint64) {
	j.waiting = slices.DeleteFunc(j.waiting, func(r report.Range) bool { return r.First > seed })
}

// toExplain returns a cause that has not been explained, and whose lowest seed can no longer change.
// Closing says that the waiting seeds will never run.
func (j *Job) toExplain(closing, firstOnly bool) *report.Cause {
	if len(j.turned) == len(j.Sweep.Causes) || len(j.turned) >= MaxExplained || firstOnly && len(j.turned) > 0 {
		return nil
	}
	causes := slices.DeleteFunc(j.Sweep.Sought(j.hello.Seek), func(c *report.Cause) bool { return j.turned[c] })
	if len(causes) == 0 {
		return nil
	}
	c := causes[0]
	earlier := func(first uint64) bool { return first < c.Seeds[0] }
	if slices.ContainsFunc(j.running, earlier) || !closing && len(j.waiting) > 0 && earlier(j.waiting[0].First) {
		return nil
	}
	j.turned[c] = true
	return c
}
