package simtest

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/dst/dst/internal/explore/sweep"
	"github.com/dst/dst/internal/sim/kernel"
)

// listedValues is the most values of a setting whose texts are sent one by one.
const listedValues = 1024

// FreshProcess gives every run a new process, for code whose globals carry
// state from one seed to the next. So do the runs that shrink a failure. The
// flag -fresh does the same for all tests.
//
// Each process starts the test binary anew, and runs this test up to here. Any
// earlier [Run] or [Search] in the test returns at once there, and what the
// function writes to variables outside itself stays in that process.
func FreshProcess() Option { return Option{func(c *config) { c.fresh = true }} }

func (s *simulation) wantsFresh() bool { return (s.fresh || s.flags.fresh) && !s.alone && !s.benchmark }

// sentTrial is a trial that can travel. It lists what Plan.DropOp would say.
type sentTrial struct {
	Seed, MaxEvents uint64
	Plan            kernel.Plan
	Dropped         map[string][]bool
	Record, Verbose bool
}

// sentOutcome is an outcome that can travel: functions have become tables.
type sentOutcome struct {
	Result  kernel.Result
	Sites   []kernel.Site // that Result.Coverage counts
	Values  [][]string    // of each setting, from its Min
	Records []kernel.Record
	Skipped bool
	Skip    string
	Logs    []string
	Files   []sentFile
}

type sentFile struct {
	Name, Err string
	Data      []byte
}

// opCounts is the most operations of each name that any run has asked for.
type opCounts struct {
	mu   sync.Mutex
	most map[string]int
}

// widen returns the counts, grown to hold ops.
func (c *opCounts) widen(ops []kernel.OpCount) map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.most == nil {
		c.most = map[string]int{}
	}
	for _, op := range ops {
		c.most[op.Name] = max(c.most[op.Name], op.Count)
	}
	return maps.Clone(c.most)
}

// delegate begins every run. It returns nil if this process is to perform it.
func (s *simulation) delegate(tr trial, record func(kernel.Record)) *outcome {
	if s.pulse != nil {
		s.pulse.Beat(tr.seed)
	}
	if !s.wantsFresh() {
		return nil
	}
	sent := sentTrial{Seed: tr.seed, MaxEvents: tr.maxEvents, Plan: tr.plan, Record: record != nil, Verbose: s.verbose}
	for known := s.ops.widen(nil); ; {
		sent.Dropped = tabulate(tr.plan.DropOp, known)
		got, err := s.runFresh(sent)
		if err != nil {
			return lostOutcome(tr, err)
		}
		// A run that went past the end of the table may have kept too much.
		if known = s.ops.widen(got.Result.Ops); tr.plan.DropOp == nil || agrees(sent.Dropped, tr.plan.DropOp, got.Result.Ops) {
			return got.outcome(tr, record)
		}
	}
}

func tabulate(drop func(string, int) bool, counts map[string]int) map[string][]bool {
	if drop == nil {
		return nil
	}
	table := map[string][]bool{}
	for name, count := range counts {
		for n := range 2 * count {
			table[name] = append(table[name], drop(name, n))
		}
	}
	return table
}

func agrees(table map[string][]bool, drop func(string, int) bool, ops []kernel.OpCount) bool {
	for _, op := range ops {
		for n := len(table[op.Name]); n < op.Count; n++ {
			if drop(op.Name, n) {
				return false
			}
		}
	}
	return true
}

func (s *simulation) runFresh(sent sentTrial) (*sentOutcome, error) {
	var request bytes.Buffer
	if err := gob.NewEncoder(&request).Encode(sent); err != nil {
		return nil, err
	}
	program := s.program()
	if s.pulse != nil {
		program.Timeout = program.Timeout * 3 / 4 // before our own parent gives up on us
	}
	w, err := program.Start(context.Background(), s.tb.Name(), s.call)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	reply, err := w.Ask(context.Background(), sweep.Request{Trial: request.Bytes()})
	if err != nil {
		return nil, err
	}
	got := new(sentOutcome)
	return got, gob.NewDecoder(bytes.NewReader(reply.Outcome)).Decode(got)
}

func lostOutcome(tr trial, err error) *outcome {
	f := &kernel.Failure{Property: sweep.PropertyCrash, Message: err.Error()}
	if death, ok := errors.AsType[*sweep.Death](err); ok {
		f.Property, _, f.Message = death.Failure()
	}
	return &outcome{trial: tr, Result: kernel.Result{Failure: f, Hosts: []string{"test"}}}
}

// runAlone is the fresh process's side of runFresh.
func (s *simulation) runAlone(request []byte) ([]byte, error) {
	var sent sentTrial
	if err := gob.NewDecoder(bytes.NewReader(request)).Decode(&sent); err != nil {
		return nil, err
	}
	s.alone, s.verbose = true, sent.Verbose
	sent.Plan.DropOp = func(name string, n int) bool { return n < len(sent.Dropped[name]) && sent.Dropped[name][n] }
	var got sentOutcome
	var record func(kernel.Record)
	if sent.Record {
		record = func(r kernel.Record) { got.Records = append(got.Records, r) }
	}
	o := s.run(trial{seed: sent.Seed, plan: sent.Plan, maxEvents: sent.MaxEvents}, record)
	got.Result, got.Skipped, got.Skip, got.Logs = o.Result, o.skipped, o.skip, o.logs
	for _, site := range kernel.Sites() {
		got.Sites = append(got.Sites, *site)
	}
	for _, setting := range o.Settings {
		got.Values = append(got.Values, valuesOf(setting))
	}
	if o.Failure != nil && sent.Record {
		for _, a := range o.attachments {
			var data bytes.Buffer
			file := sentFile{Name: a.name}
			if err := a.write(&data); err != nil {
				file.Err = err.Error()
			}
			file.Data = data.Bytes()
			got.Files = append(got.Files, file)
		}
	}
	var reply bytes.Buffer
	err := gob.NewEncoder(&reply).Encode(got)
	return reply.Bytes(), err
}

// valuesOf lists the texts from Min to N or, if they are many, that of N alone.
func valuesOf(s kernel.Setting) []string {
	if uint64(s.N-s.Min) >= listedValues {
		return []string{s.Value()}
	}
	var texts []string
	for n := range s.N - s.Min + 1 {
		texts = append(texts, s.Format(s.Min+n))
	}
	return texts
}

// formatOf undoes valuesOf. Only numbers and durations have so many values.
func formatOf(s kernel.Setting, texts []string) func(int64) string {
	return func(n int64) string {
		last := len(texts) - 1
		if below := uint64(s.N - n); below <= uint64(last) {
			return texts[last-int(below)]
		}
		if texts[last] == time.Duration(s.N).String() {
			return time.Duration(n).String()
		}
		return strconv.FormatInt(n, 10)
	}
}

func (got *sentOutcome) outcome(tr trial, record func(kernel.Record)) *outcome {
	o := &outcome{trial: tr, Result: got.Result, skipped: got.Skipped, skip: got.Skip, logs: got.Logs}
	for i := range o.Settings {
		o.Settings[i].Format = formatOf(o.Settings[i], got.Values[i])
	}
	// Sites that are declared late have other numbers in other processes.
	counts := map[*kernel.Site]kernel.Count{}
	for i, site := range got.Sites {
		if ours := kernel.Register(site); i < len(o.Coverage) {
			counts[ours] = o.Coverage[i]
		}
	}
	o.Coverage = nil
	for _, site := range kernel.Sites() {
		o.Coverage = append(o.Coverage, counts[site])
	}
	for _, file := range got.Files {
		o.attachments = append(o.attachments, attachment{file.Name, func(w io.Writer) error {
			if file.Err != "" {
				return errors.New(file.Err)
			}
			_, err := w.Write(file.Data)
			return err
		}})
	}
	for _, r := range got.Records {
		record(r)
	}
	return o
}
