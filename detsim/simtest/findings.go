package simtest

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/sweep"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/world"
)

// findings is what a search over seeds came to.
type findings struct {
	report.Tally // but for its coverage, which tally adds
	simulated    time.Duration
	sites        []hits // indexed like kernel.Sites
	faults       []hits // indexed like faultKinds
	skip         string

	examples map[*report.Cause]*explained // the lowest seed of each
	failed   *explained                   // the lowest of all, however many workers ran
	last     *outcome                     // that seed, or else the last
	// spent says that a run is stuck in this process, which can run no more.
	spent bool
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

func (f *findings) add(o *outcome, failed *explained) {
	f.Seeds++
	if o.skipped {
		f.Skipped, f.skip = f.Skipped+1, o.skip
	}
	f.simulated += o.Time
	f.Simulated += uint64(o.Time.Microseconds())
	f.Events += o.Events
	f.Digest += report.Digest(o.Digest)
	f.sites = addHits(f.sites, o.Coverage)
	if len(o.Faults) > 0 {
		counts := make([]kernel.Count, len(faultKinds))
		for i := range o.Faults {
			if fault := &o.Faults[i]; !fault.Site {
				counts[slices.Index(faultKinds, fault.Kind)].Fired++
			}
		}
		f.faults = addHits(f.faults, counts)
	}
	switch {
	case failed != nil && (f.failed == nil || o.seed < f.failed.seed):
		f.failed, f.last = failed, o
	case f.failed == nil && (f.last == nil || o.seed > f.last.seed):
		f.last = o
	}
}

func (s *simulation) addFailure(f *findings, e *explained) {
	property := e.Failure.Property
	f.Failed++
	f.spent = f.spent || property == kernel.PropertyStuck && !s.wantsFresh()
	_, place, _ := strings.Cut(strings.TrimPrefix(e.Failure.Cause(), property), " at ")
	c := f.AddCause(&report.Cause{
		Property: property, Place: place, Count: 1, Seeds: []uint64{e.seed}, Example: report.Example{Seed: e.seed},
	})
	if f.examples == nil {
		f.examples = map[*report.Cause]*explained{}
	}
	if c.Example.Seed == e.seed {
		f.examples[c] = e
	}
}

// tally puts findings in the form that reports and parent processes take.
func (s *simulation) tally(f *findings) report.Tally {
	t := f.Tally
	for c, e := range f.examples {
		c.Example = s.example(e)
	}
	sites := kernel.Sites()
	f.sites, f.faults = addHits(f.sites, make([]kernel.Count, len(sites))), addHits(f.faults, make([]kernel.Count, len(faultKinds)))
	for i, site := range sites {
		h := f.sites[i]
		p := report.Point{Name: site.Name, Kind: report.Site, Required: site.Required, Reached: h.Reached, Fired: h.Fired, Seeds: h.firedIn}
		if site.Probe {
			p.Kind, p.Seeds = report.Probe, h.reachedIn
		} else if b := s.buggify; !s.allows(site) || b.Runs*b.Active*b.Fire == 0 {
			p.Off = true
		}
		if site.Device && !site.Probe {
			p.Kind = report.Device
		}
		t.AddPoint(p)
	}
	for i, kind := range faultKinds {
		h := f.faults[i]
		t.AddPoint(report.Point{Name: kind, Kind: report.Fault, Off: matches(s.disabled, kind), Fired: h.Fired, Seeds: h.firedIn})
	}
	return t
}

// replayPrefix is a replay command without the seed at its end.
func (s *simulation) replayPrefix() string { return s.command() + " " + s.flagName("seed") + "=" }

// example tells a failure as it was found.
func (s *simulation) example(e *explained) report.Example {
	return report.Example{
		Seed: e.seed, Time: e.Failure.Time, Message: e.Failure.Message,
		Replay: s.replayPrefix() + strconv.FormatUint(e.seed, 10), Text: s.describe(e),
	}
}

// explain is example, with the cost of shrinking the failure and saving it.
func (s *simulation) explain(e *explained) report.Example {
	x := s.example(e)
	if !fatal(e.Failure.Property) {
		x.Text = s.report(e)
	}
	x.Explained, x.Story = true, e.story
	for _, path := range e.files {
		if name, err := filepath.Rel(s.flags.report, path); err == nil {
			x.Files = append(x.Files, filepath.ToSlash(name))
		}
	}
	return x
}

// fatal reports whether a run that fails this way takes its process with it.
func fatal(property string) bool {
	return property == kernel.PropertyStuck || property == sweep.PropertyCrash || property == sweep.PropertyHang
}
