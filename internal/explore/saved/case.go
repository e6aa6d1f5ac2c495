// Package saved reads and writes saved failures: small text files that hold a
// run's seed, settings, client operations and explicit faults.
package saved

import (
	"maps"
	"slices"
	"strings"

	"github.com/dst/dst/internal/sim/kernel"
)

// Extension marks the files under testdata that are saved failures.
const Extension = ".detsim"

// Case is everything that shapes a run.
type Case struct {
	Seed     uint64
	Settings map[string]string
	Faults   []kernel.Fault
	// Keep lists, for each name of operation, those that are performed. For a
	// name that it lacks, all are.
	Keep map[string]Ranges
	// Loose says that a person may have typed the names, so that each stands for any
	// that is [Alike].
	Loose bool
}

// Failure is a case, and what it came to when it was saved.
type Failure struct {
	Case
	Test     string
	Property string
	// Digest, Cause and Rate are zero if unknown.
	Digest uint64
	Cause  Cause
	Rate   Rate
	// Executables has a hash of each that the run started, by name.
	Executables map[string]string
	Comments    []Comment
	// Typed says that a person wrote or changed the names in the file, so that one
	// which fits nothing is a mistake, and not a trace of an older build.
	Typed bool
}

// Cause tells failures apart, by two hashes.
type Cause struct {
	// Symptom stands for the property and the words of the message, which outlast most
	// edits. Origin adds the package, the test and the line that failed.
	Symptom, Origin uint32
}

// Rate is how many variations of a case failed as it does, of so many.
type Rate struct{ Failed, Runs int }

// Resembles reports whether other may be the failure that f was saved for, in a later build.
func (f *Failure) Resembles(other *Failure) bool {
	sameProperty := f.Property == "" || strings.EqualFold(f.Property, other.Property)
	return sameProperty && (f.Cause == Cause{} || f.Cause.Symptom == other.Cause.Symptom)
}

// CaseOf returns the case that repeats a run which kept these operations.
func CaseOf(seed uint64, keep map[string]Ranges, r *kernel.Result) Case {
	c := Case{Seed: seed, Settings: map[string]string{}, Faults: r.Faults, Keep: map[string]Ranges{}}
	for _, s := range r.Settings {
		c.Settings[s.Name] = s.Value()
	}
	maps.Copy(c.Keep, keep)
	return c
}

// IsNative reports whether the run was in native mode, which always draws a scheduler.
func (c Case) IsNative() bool { return c.Settings["scheduler"] != "" }

// Override returns the given settings, with those of c in place of any of the same name.
func (c Case) Override(given map[string]string) map[string]string {
	settings, own := map[string]string{}, c.Settings
	if c.Loose {
		own = withFolded(own)
	}
	for name, text := range given {
		if !c.fixes(name) {
			settings[name] = text
		}
	}
	if slices.ContainsFunc(c.Faults, func(f kernel.Fault) bool { return f.IsSwitch() }) {
		settings[kernel.SettingSwitches] = kernel.SwitchesListed // in case an editor has dropped the line
	}
	maps.Copy(settings, own)
	return settings
}

// fixes reports whether c has a value for a setting of its run.
func (c Case) fixes(setting string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.Settings)), func(own string) bool { return c.matches(own, setting) })
}

// DropOp returns the [kernel.Plan].DropOp that performs only the operations in keep.
func DropOp(keep map[string]Ranges) func(name string, n int) bool {
	keep = withFolded(keep)
	return func(name string, n int) bool {
		kept, listed := keep[name]
		if !listed {
			kept, listed = keep[kernel.Folded(name)]
		}
		return listed && !kept.Contains(n)
	}
}

// Clone returns a case that can be changed without changing c. Ranges and a
// fault's hosts are shared, so they must be replaced and not edited.
func (c Case) Clone() Case {
	c.Settings, c.Faults, c.Keep = maps.Clone(c.Settings), slices.Clone(c.Faults), maps.Clone(c.Keep)
	return c
}

// Ranges is a set of numbers, as sorted spans that do not touch.
type Ranges []Range

// Range is the numbers from First to Last inclusive.
type Range struct{ First, Last int }

// RangesOf returns the set of some increasing numbers.
func RangesOf(numbers []int) Ranges {
	var r Ranges
	for _, n := range numbers {
		r = r.add(Range{n, n})
	}
	return r
}

// add adds a span that begins no earlier than any before it.
func (r Ranges) add(span Range) Ranges {
	if last := len(r) - 1; last >= 0 && span.First-1 <= r[last].Last {
		r[last].Last = max(r[last].Last, span.Last)
		return r
	}
	return append(r, span)
}

// Contains reports whether n is in the set.
func (r Ranges) Contains(n int) bool {
	i, _ := slices.BinarySearchFunc(r, n, func(span Range, n int) int { return span.Last - n })
	return i < len(r) && r[i].First <= n
}
