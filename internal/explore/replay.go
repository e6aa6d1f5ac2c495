package explore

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

	"github.com/dst/dst/internal/explain"
	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explain/timeline"
	"github.com/dst/dst/internal/explore/flags"
	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

// keptFailure is a saved failure under testdata.
type keptFailure struct {
	path string
	*saved.Failure
}

var keptFailures = sync.OnceValues(func() (kept []keptFailure, err error) {
	err = filepath.WalkDir(filepath.Join(testbin.Dir, "testdata"), func(path string, entry fs.DirEntry, err error) error {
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

// replayer runs saved failures.
type replayer struct{ *runner }

// replaySaved runs the file that -replay names, and then reports that the test
// is over. Otherwise it runs this test's files under testdata, unless a seed
// was asked for.
func (r replayer) replaySaved() (over bool) {
	r.tb.Helper()
	if path := r.flags.Replay; path != "" {
		f, err := saved.Read(path)
		switch {
		case err != nil:
			r.tb.Fatalf("detsim: %v", err)
		case !selected(f.Test):
			r.tb.Fatalf("detsim: %s is for %s, which -run leaves out", path, f.Test)
		case f.Test != r.tb.Name():
			r.tb.Skipf("detsim: %s is for %s", path, f.Test)
		}
		writeEvents(r.runner, r.replay(path, f))
		return true
	}
	if r.flags.HasSeed || r.benchmark {
		return false
	}
	kept, err := keptFailures()
	if err != nil {
		r.tb.Fatalf("detsim: %v", err)
	}
	for _, k := range kept {
		if k.Test == r.tb.Name() {
			if o := r.replay(k.path, k.Failure); r.tb.Failed() {
				writeEvents(r.runner, o)
				r.tb.FailNow()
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
func (r replayer) replay(path string, f *saved.Failure) *Outcome {
	r.tb.Helper()
	tl := timeline.NewRecorder()
	var record func(kernel.Record)
	if r.flags.Report != "" {
		record = tl.Record
	}
	o := r.run(Trial{Seed: f.Seed, Plan: f.Plan(r.Settings)}, record)
	logSeed(r.runner, o)
	if f.Digest != 0 && f.Digest != o.Digest {
		r.tb.Logf("detsim: the run of %s has changed since it was saved: its digest is %016x, and %d of its %s applied",
			path, o.Digest, len(o.Faults), eventlog.Counted(len(f.Faults), "fault"))
	}
	r.logMisfits(path, f, o)
	replay := r.command(flags.Replay, path)
	if record != nil {
		r.writeTimeline(tl, new(explain.Story).Page(r.tb.Name(), o.Seed, &o.Result, replay))
	}
	if e := confirm(r.runner, o, nil); e != nil {
		r.tb.Error(explain.Failure(path, replay, &e.Result, e.last))
	}
	return o
}

// logMisfits points out names that mean nothing to this run, as a typing
// mistake would not.
func (r replayer) logMisfits(path string, f *saved.Failure, o *Outcome) {
	r.tb.Helper()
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
		r.tb.Logf("detsim: %s names what this run does not have: %s", path, strings.Join(slices.Compact(unknown), ", "))
	}
}

func (r replayer) writeTimeline(tl *timeline.Recorder, page timeline.Page) {
	r.tb.Helper()
	path := filepath.Join(r.flags.Report, explain.FileStem(r.tb.Name(), page.Seed)+"-replay.html")
	err := os.MkdirAll(r.flags.Report, 0o777)
	if err == nil {
		err = writeFile(path, func(w io.Writer) error { return tl.Write(w, page) })
	}
	if err != nil {
		r.tb.Errorf("detsim: cannot write the timeline: %v", err)
		return
	}
	r.tb.Logf("detsim: the timeline is %s", path)
}
