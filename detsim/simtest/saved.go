package simtest

import (
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dst/dst/internal/explain/timeline"
	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

// keptFailure is a saved failure under testdata.
type keptFailure struct {
	path string
	*saved.Failure
}

var keptFailures = sync.OnceValues(func() (kept []keptFailure, err error) {
	err = filepath.WalkDir(filepath.Join(packageDir, "testdata"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.EqualFold(filepath.Ext(path), saved.Extension) {
			return err
		}
		f, err := saved.Read(path)
		kept = append(kept, keptFailure{path, f})
		return err
	})
	if errors.Is(err, fs.ErrNotExist) && kept == nil {
		return nil, nil
	}
	return kept, err
})

// replaySaved runs the file that -replay names, and then reports that the test
// is over. Otherwise it runs this test's files under testdata, unless a seed
// was asked for.
func (s *simulation) replaySaved() (over bool) {
	s.tb.Helper()
	if path := s.flags.replay; path != "" {
		f, err := saved.Read(path)
		switch {
		case err != nil:
			s.tb.Fatalf("detsim: %v", err)
		case !selected(f.Test):
			s.tb.Fatalf("detsim: %s is for %s, which -run leaves out", path, f.Test)
		case f.Test != s.tb.Name():
			s.tb.Skipf("detsim: %s is for %s", path, f.Test)
		}
		s.writeEvents(s.replay(path, f))
		return true
	}
	if s.flags.hasSeed || s.benchmark {
		return false
	}
	kept, err := keptFailures()
	if err != nil {
		s.tb.Fatalf("detsim: %v", err)
	}
	for _, k := range kept {
		if k.Test == s.tb.Name() {
			if o := s.replay(k.path, k.Failure); s.tb.Failed() {
				s.writeEvents(o)
				s.tb.FailNow()
			}
		}
	}
	return false
}

// selected reports whether -run could select the top-level test of this name.
func selected(test string) bool {
	run := flag.Lookup("test.run")
	if run == nil {
		return true
	}
	pattern, _, _ := strings.Cut(run.Value.String(), "/")
	top, _, _ := strings.Cut(test, "/")
	matched, err := regexp.MatchString(pattern, top)
	return matched || err != nil || strings.Contains(run.Value.String(), "|")
}

// replay fails the test only if a property fails. A run that has changed is
// what fixing the bug looks like.
func (s *simulation) replay(path string, f *saved.Failure) *outcome {
	s.tb.Helper()
	tl := timeline.NewRecorder()
	var record func(kernel.Record)
	if s.flags.report != "" {
		record = tl.Record
	}
	o := s.run(trial{seed: f.Seed, plan: f.Plan(s.settings)}, record)
	s.logSeed(o)
	if f.Digest != 0 && f.Digest != o.Digest {
		s.tb.Logf("detsim: the run of %s has changed since it was saved: its digest is %016x, and %d of its %s applied",
			path, o.Digest, len(o.Faults), plural(uint64(len(f.Faults)), "fault"))
	}
	s.logMisfits(path, f, o)
	replay := s.command(s.flagName("replay") + "=" + path)
	if record != nil {
		s.writeTimeline(tl, s.page(o, story(o, nil), replay, nil))
	}
	if e := s.confirm(o, nil); e != nil {
		s.tb.Error(s.describeAs(path, replay, e))
	}
	return o
}

// logMisfits points out names that mean nothing to this run, as a typing
// mistake would not.
func (s *simulation) logMisfits(path string, f *saved.Failure, o *outcome) {
	s.tb.Helper()
	var unknown []string
	sites := faultNames()
	for _, fault := range f.Faults {
		for _, host := range slices.Concat(fault.Hosts, fault.Peers) {
			if !slices.Contains(o.Hosts, host) {
				unknown = append(unknown, "host "+host)
			}
		}
		if !slices.Contains(sites, fault.Kind) {
			unknown = append(unknown, "site "+fault.Kind)
		}
	}
	if slices.Sort(unknown); len(unknown) > 0 {
		s.tb.Logf("detsim: %s names what this run does not have: %s", path, strings.Join(slices.Compact(unknown), ", "))
	}
}

func (s *simulation) writeTimeline(tl *timeline.Recorder, page timeline.Page) {
	s.tb.Helper()
	path := filepath.Join(s.flags.report, s.fileStem(page.Seed)+"-replay.html")
	err := os.MkdirAll(s.flags.report, 0o777)
	if err == nil {
		err = writeFile(path, func(w io.Writer) error { return tl.Write(w, page) })
	}
	if err != nil {
		s.tb.Errorf("detsim: cannot write the timeline: %v", err)
		return
	}
	s.tb.Logf("detsim: the timeline is %s", path)
}
