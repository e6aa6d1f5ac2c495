package report

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	// keptSeeds is how many of a cause's seeds are listed.
	keptSeeds = 100
	// maxPatterns bounds the causes that differ only in their messages, since a
	// message that spells out its data may differ in every seed.
	maxPatterns = 12
	// otherPatterns is the Pattern of the cause that takes the rest.
	otherPatterns = "(other messages)"
)

// Cause is the seeds that are likely to have met one bug. They match one of the
// test's known causes, or else fail one property in one place, in like words.
type Cause struct {
	// Known is the name that the test has for this cause, if any.
	Known    string `json:"known,omitempty"`
	Property string `json:"property"`
	// Place is where in the code, if the failure has a place.
	Place string `json:"place,omitempty"`
	// Pattern is the start of the message without its data. See [PatternOf].
	Pattern string `json:"pattern,omitempty"`
	Count   uint64 `json:"count"`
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
	switch {
	case c.Known != "":
		return c.Property + ", known as " + c.Known
	case c.Place != "":
		return c.Property + " at " + c.Place
	}
	return c.Property
}

// Key is the same for two causes that belong in one group.
func (c *Cause) Key() string { return c.family() + wordsOf(c.Pattern) }

// family is the part of the key that does not come from the message. It ignores
// digits in properties: "n1 recovers" and "n2 recovers" are one bug.
func (c *Cause) family() string {
	if c.Known != "" {
		return "\n\n" + c.Known + "\n"
	}
	return withoutDigits(c.Property) + "\n" + c.Place + "\n"
}

func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, text)
}

// AddCause adds failures to their group, which it returns. It leaves Failed alone.
func (t *Tally) AddCause(c *Cause) *Cause { return addCause(&t.Causes, c) }

// AddKnown is AddCause for runs that a known cause has excused.
func (t *Tally) AddKnown(c *Cause) *Cause { return addCause(&t.Known, c) }

// addCause adds c to its group, or starts one. The groups stay in the order of their keys.
func addCause(groups *[]*Cause, c *Cause) *Cause {
	i, found := slices.BinarySearchFunc(*groups, c.Key(), func(g *Cause, key string) int { return strings.Compare(g.Key(), key) })
	if found {
		(*groups)[i].add(c)
		return (*groups)[i]
	}
	first, relatives := *c, 0
	for _, g := range *groups {
		if g.family() == c.family() {
			relatives++
		}
	}
	if relatives >= maxPatterns && c.Pattern != otherPatterns {
		first.Pattern = otherPatterns
		return addCause(groups, &first)
	}
	first.Seeds = slices.Clone(c.Seeds)
	*groups = slices.Insert(*groups, i, &first)
	return &first
}

func (c *Cause) add(more *Cause) {
	if more.Seeds[0] < c.Seeds[0] {
		c.Property, c.Place, c.Pattern = more.Property, more.Place, more.Pattern
	}
	if ours, theirs := c.Example, more.Example; theirs.Explained && !ours.Explained ||
		theirs.Explained == ours.Explained && theirs.Seed < ours.Seed {
		c.Example = theirs
	}
	c.Count += more.Count
	c.Seeds = append(c.Seeds, more.Seeds...)
	slices.Sort(c.Seeds)
	c.Seeds = c.Seeds[:min(len(c.Seeds), keptSeeds)]
}

// ByFirstSeed returns the causes in the order in which seeds meet them.
func (t *Tally) ByFirstSeed() []*Cause {
	return slices.SortedFunc(slices.Values(t.Causes), func(a, b *Cause) int { return cmp.Compare(a.Seeds[0], b.Seeds[0]) })
}

// Sought is ByFirstSeed for a search that seeks the known cause with this name, and
// so leaves out all others. A search that seeks none, with the name "", wants all.
func (t *Tally) Sought(name string) []*Cause {
	return slices.DeleteFunc(t.ByFirstSeed(), func(c *Cause) bool { return name != "" && c.Known != name })
}

// Excused counts the seeds that failed by a known cause, and so are not in Failed.
func (t *Tally) Excused() (seeds uint64) {
	for _, c := range t.Known {
		seeds += c.Count
	}
	return seeds
}
