package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// keptSeeds is how many of a cause's seeds are listed.
const keptSeeds = 100

// Tally is what some seeds came to. Its size does not grow with their number.
type Tally struct {
	Seeds   uint64 `json:"seeds"`
	Failed  uint64 `json:"failed"`
	Skipped uint64 `json:"skipped"`
	Events  uint64 `json:"events"`
	// Simulated is in microseconds: a long sweep would overflow a Duration.
	Simulated uint64 `json:"simulated_us"`
	// Digest is the sum of the runs' digests.
	Digest   Digest   `json:"digest"`
	Ran      Ranges   `json:"ran"`
	Causes   []*Cause `json:"failures"`
	Coverage []Point  `json:"coverage"` // by name, then kind
}

// Digest is written in hexadecimal, which every JSON reader keeps exact.
type Digest uint64

func (d Digest) String() string { return fmt.Sprintf("%016x", uint64(d)) }

// MarshalText implements [encoding.TextMarshaler].
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Digest) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	if *d = Digest(n); err != nil {
		return fmt.Errorf("the digest %q is not 16 hexadecimal digits", text)
	}
	return nil
}

// Cause is the seeds that failed one property in one place.
type Cause struct {
	Property string `json:"property"`
	// Place is where in the code, if the failure has a place.
	Place string `json:"place,omitempty"`
	Count uint64 `json:"count"`
	// Seeds are the lowest, in order.
	Seeds   []uint64 `json:"seeds"`
	Example Example  `json:"example"`
}

// Example is one failure, told in full.
type Example struct {
	Seed    uint64        `json:"seed"`
	Time    time.Duration `json:"time_ns"`
	Message string        `json:"message"`
	Replay  string        `json:"replay"`
	// Text is what go test prints for it.
	Text string `json:"text"`
	// Explained says that the seed was run again, to shrink and draw it.
	Explained bool     `json:"explained"`
	Story     []string `json:"story,omitempty"`
	// Files are relative to the report's directory, with forward slashes.
	Files []string `json:"files,omitempty"`
}

// Title names the cause.
func (c *Cause) Title() string {
	if c.Place == "" {
		return c.Property
	}
	return c.Property + " at " + c.Place
}

// Key is the same for two causes that belong in one group.
func (c *Cause) Key() string { return withoutDigits(c.Property) + "\n" + c.Place }

// Kind is a kind of [Point].
type Kind string

// The kinds of point.
const (
	Probe  Kind = "probe"
	Site   Kind = "site"   // a buggify site in the system under test
	Device Kind = "device" // a fault of the simulated clock, network or disk
	Fault  Kind = "fault"  // a fault that a workload injects
)

// Point is a probe, or a fault that runs may inject.
type Point struct {
	Name     string `json:"name"`
	Kind     Kind   `json:"kind"`
	Required bool   `json:"required,omitempty"`
	// Off says that options or flags kept it from firing.
	Off     bool   `json:"off,omitempty"`
	Reached uint64 `json:"reached"`
	Fired   uint64 `json:"fired"`
	// Seeds counts the runs in which a probe was reached, or a fault fired.
	Seeds uint64 `json:"seeds"`
}

// Never reports whether no run came to the point.
func (p Point) Never() bool { return p.Reached == 0 && p.Fired == 0 }

// Add adds the tally of other seeds of the same simulation.
func (t *Tally) Add(other *Tally) {
	t.addCounts(other)
	t.Ran = t.Ran.Union(other.Ran)
	for _, c := range other.Causes {
		t.AddCause(c)
	}
}

func (t *Tally) addCounts(other *Tally) {
	t.Seeds += other.Seeds
	t.Failed += other.Failed
	t.Skipped += other.Skipped
	t.Events += other.Events
	t.Simulated += other.Simulated
	t.Digest += other.Digest
	for _, p := range other.Coverage {
		t.AddPoint(p)
	}
}

// AddPoint adds to the counts of a point.
func (t *Tally) AddPoint(p Point) {
	i, found := slices.BinarySearchFunc(t.Coverage, p, func(a, b Point) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	if !found {
		t.Coverage = slices.Insert(t.Coverage, i, p)
		return
	}
	q := &t.Coverage[i]
	q.Required, q.Off = q.Required || p.Required, q.Off && p.Off
	q.Reached, q.Fired, q.Seeds = q.Reached+p.Reached, q.Fired+p.Fired, q.Seeds+p.Seeds
}

// AddCause adds failures to their group, which it returns. It leaves Failed alone.
func (t *Tally) AddCause(c *Cause) *Cause {
	i, found := slices.BinarySearchFunc(t.Causes, c, compareCauses)
	if !found {
		first := *c
		first.Seeds = slices.Clone(c.Seeds)
		t.Causes = slices.Insert(t.Causes, i, &first)
		return &first
	}
	group := t.Causes[i]
	if c.Seeds[0] < group.Seeds[0] {
		group.Property = c.Property
	}
	if ours, theirs := group.Example, c.Example; theirs.Explained && !ours.Explained ||
		theirs.Explained == ours.Explained && theirs.Seed < ours.Seed {
		group.Example = theirs
	}
	group.Count += c.Count
	group.Seeds = append(group.Seeds, c.Seeds...)
	slices.Sort(group.Seeds)
	group.Seeds = group.Seeds[:min(len(group.Seeds), keptSeeds)]
	return group
}

// compareCauses ignores digits in properties: "n1 recovers" and "n2 recovers"
// are one bug.
func compareCauses(a, b *Cause) int {
	return cmp.Or(strings.Compare(withoutDigits(a.Property), withoutDigits(b.Property)), strings.Compare(a.Place, b.Place))
}

func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, text)
}

// ByFirstSeed returns the causes in the order in which seeds meet them.
func (t *Tally) ByFirstSeed() []*Cause {
	return slices.SortedFunc(slices.Values(t.Causes), func(a, b *Cause) int { return cmp.Compare(a.Seeds[0], b.Seeds[0]) })
}
