package spec

import (
	"slices"
	"strings"

	"github.com/dst/dst/internal/explore/trial"
	"github.com/dst/dst/internal/sim/kernel"
)

// Known is a cause of failure that a test already knows. A run that fails by it is
// excused: it is counted, and does not fail the test unless -seek names the cause.
type Known struct {
	Name    string
	Matches func(*trial.Outcome) bool
}

// inexcusable are the properties which say that a run cannot be trusted, and not
// that the system under test has a bug.
var inexcusable = []string{
	kernel.PropertyNondeterminism, kernel.PropertyNotSimulated, kernel.PropertySimulator, kernel.PropertyEscape, kernel.PropertySetting,
}

// Recognize names the known cause of o's failure, if it has one. A [trial.Perform] calls it
// before it adds to the failure what only a recorded run has.
func (o *Options) Recognize(run *trial.Outcome) {
	f := run.Failure
	if !kernel.Repeatable(f.Property) || slices.Contains(inexcusable, f.Property) {
		return
	}
	if i := slices.IndexFunc(o.Known, func(k Known) bool { return k.Matches(run) }); i >= 0 {
		f.Known = o.Known[i].Name
	}
}

// knownNames lists each name once.
func (o *Options) knownNames() (names []string) {
	for _, k := range o.Known {
		if !slices.Contains(names, k.Name) {
			names = append(names, k.Name)
		}
	}
	return names
}

// followSeek takes the cause that -seek names, in any letter case.
func (t *Test) followSeek() {
	t.TB.Helper()
	names, name := t.knownNames(), t.Flags.Seek
	i := slices.Index(names, name)
	if i < 0 {
		i = slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	}
	switch {
	case name == "":
	case len(names) == 0:
		t.TB.Fatalf("detsim: -seek names %q, but %s has no simtest.Known; choose the test with -run", name, t.TB.Name())
	case i < 0:
		t.TB.Fatalf("detsim: -seek names %q, but the known causes of %s are: %s", name, t.TB.Name(), strings.Join(names, ", "))
	default:
		t.Seek, t.KeepGoing = names[i], false // Only one cause is wanted.
	}
}
