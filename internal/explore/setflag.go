package explore

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/explore/twin"
)

// flagged holds the sweeps that have run under -set. They are judged together, when the
// package's last test has ended, since a name may be meant for only one of them.
type flagged struct {
	sync.Mutex
	report.Report
	root *testing.T // whose clean-up will judge them
}

// noteFlagged records which names of -set a sweep has used. A single replayed seed need not draw
// every setting. A name then also counts as used if it stands in the test's source, or if the run
// used its owner, as "crashes" is of "crashes.kind".
func noteFlagged(tb testing.TB, result *report.Sweep, replaying bool) {
	sum := &report.Sweep{Plan: result.Plan, Stopped: result.Stopped}
	sum.Seeds, sum.Failed, sum.Skipped = result.Seeds, result.Failed, result.Skipped
	sum.Evidence.Add(result.Evidence)
	for name := range result.Evidence[report.FlagUsed] {
		owner, _, _ := strings.Cut(name, ".")
		if replaying && (result.Evidence[report.Used][owner] || slices.Contains(testbin.Source().Strings, name)) {
			sum.Evidence.Note(report.FlagUsed, name, true)
		}
	}
	if testbin.TwinFor == "" {
		binary.flagged.add(tb, sum)
		return
	}
	text, _ := json.Marshal(sum) // It holds only numbers and strings.
	twin.Tell(string(text))
}

// hearFlagged takes what noteFlagged has sent from a native twin.
func hearFlagged(tb testing.TB, text string) {
	if testbin.TwinFor != "" {
		twin.Tell(text)
		return
	}
	sum := new(report.Sweep)
	if err := json.Unmarshal([]byte(text), sum); err != nil {
		tb.Error("detsim: cannot tell which settings were used in native mode:", err)
		return
	}
	binary.flagged.add(tb, sum)
}

func (f *flagged) add(tb testing.TB, sum *report.Sweep) {
	f.Lock()
	defer f.Unlock()
	f.Sweeps = append(f.Sweeps, sum)
	if root := testbin.Root(tb); root != nil && root != f.root {
		f.root = root
		root.Cleanup(func() {
			if err := f.unused(); err != nil && !root.Failed() {
				tellUnused(err)
				root.Fail()
			}
		})
	}
}

func (f *flagged) unused() (err error) {
	f.Lock()
	defer f.Unlock()
	for _, reason := range f.UnusedFlags() {
		err = errors.Join(err, errors.New(reason))
	}
	return err
}
