package search

import (
	"cmp"
	"slices"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// Findings is what a search came to.
type Findings struct {
	// Tally lacks the coverage and the examples, which cost time. Complete adds them.
	report.Tally
	SimulatedTime time.Duration
	Variety       trial.Variety
	// Skip is the reason that a seed gave for skipping.
	Skip string
	// First is the lowest seed that failed the test, however many ran at once. Under -seek only the
	// cause that is sought counts.
	First *trial.Finding
	// Last is the run of that seed, or else of the highest.
	Last *trial.Outcome
	// Stopped says why this process can judge no more seeds.
	Stopped string

	searcher *Searcher
	sites    []hits                           // indexed like kernel.Sites
	faults   []hits                           // indexed like faultKinds
	examples map[*report.Cause]*trial.Finding // the lowest seed of each
}

type hits struct {
	kernel.Count
	reachedIn, firedIn uint64 // seeds
}

var faultKinds = world.Kinds()

func (h *hits) add(c kernel.Count) {
	h.Reached += c.Reached
	h.Fired += c.Fired
	h.reachedIn += min(c.Reached, 1)
	h.firedIn += min(c.Fired, 1)
}

func addHits(to []hits, counts []kernel.Count) []hits {
	to = append(to, make([]hits, max(0, len(counts)-len(to)))...)
	for i, c := range counts {
		to[i].add(c)
	}
	return to
}

// add counts a run. Failed is nil if it passed.
func (f *Findings) add(o *trial.Outcome, failed *trial.Finding) {
	f.Seeds++
	if o.Skipped {
		f.Skipped, f.Skip = f.Skipped+1, o.Skip
	}
	f.Variety.Add(o.Variety)
	f.SimulatedTime += o.Time
	f.Simulated += uint64(o.Time.Microseconds())
	f.Events += o.Events
	f.Digest += report.Digest(o.Digest)
	f.sites = addHits(f.sites, o.Coverage)
	if len(o.Faults) > 0 {
		counts := make([]kernel.Count, len(faultKinds))
		for i := range o.Faults {
			if fault := &o.Faults[i]; fault.Type == kernel.Timed {
				counts[slices.Index(faultKinds, fault.Kind)].Fired++
			}
		}
		f.faults = addHits(f.faults, counts)
	}
	if f.First == nil && (f.Last == nil || o.Seed > f.Last.Seed) {
		f.Last = o
	}
	if f.searcher.Test.Survey == nil {
		addEvidence(&f.Evidence, o)
	}
	if failed != nil {
		f.addFailure(failed)
	}
}

func (f *Findings) addFailure(e *trial.Finding) {
	c := trial.CauseOf(&e.Result)
	c.Count, c.Seeds, c.Example.Seed = 1, []uint64{e.Seed}, e.Seed
	sought := f.searcher.Test.Seek
	if e.Excused(sought) {
		f.keepExample(f.AddKnown(c), e)
		return
	}
	f.Failed++
	f.keepExample(f.AddCause(c), e)
	if e.Failure.Known == sought && (f.First == nil || e.Seed < f.First.Seed) {
		f.First, f.Last = e, e.Outcome
	}
	switch {
	case f.searcher.Confirmer.Isolated():
	case e.EndsProcess():
		f.Stopped = "a run is stuck in the test's process"
	case e.FailedEnclosing():
		f.Stopped = cmp.Or(f.Stopped, "a run failed the enclosing test, which hides any later run that does")
	}
}

func (f *Findings) keepExample(c *report.Cause, e *trial.Finding) {
	if c.Example.Seed == e.Seed {
		f.examples[c] = e
	}
}

// Of returns the lowest seed that failed by one of the tally's causes.
func (f *Findings) Of(c *report.Cause) *trial.Finding { return f.examples[c] }

// Complete returns the tally in the form that reports and parent processes take.
func (f *Findings) Complete() report.Tally {
	t, test := f.Tally, f.searcher.Test
	for c, e := range f.examples {
		c.Example = f.searcher.Example(e)
	}
	sites := kernel.Sites()
	f.sites, f.faults = addHits(f.sites, make([]kernel.Count, len(sites))), addHits(f.faults, make([]kernel.Count, len(faultKinds)))
	for i, site := range sites {
		h := f.sites[i]
		p := report.Point{Name: site.Name, Kind: report.Site, Required: site.Required, Reached: h.Reached, Fired: h.Fired, Seeds: h.firedIn}
		if site.Probe {
			p.Kind, p.Seeds = report.Probe, h.reachedIn
		} else if b := test.Buggify; !test.Allows(site) || b.Runs*b.Active*b.Fire == 0 {
			p.Off = true
		}
		if site.Device && !site.Probe {
			p.Kind = report.Device
		}
		t.AddPoint(p)
	}
	for i, kind := range faultKinds {
		h := f.faults[i]
		t.AddPoint(report.Point{Name: kind, Kind: report.Fault, Off: test.Disables(kind), Fired: h.Fired, Seeds: h.firedIn})
	}
	return t
}
