package saved

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/dst/dst/internal/sim/kernel"
)

// Names are those of a run's settings, operations, hosts and sites.
type Names struct{ Settings, Operations, Hosts, Sites []string }

// Alike reports whether two names differ at most in letter case, and in whether
// words are joined by a space, '_' or '-'. Package testing turns spaces into '_'.
func Alike(a, b string) bool { return kernel.Folded(a) == kernel.Folded(b) }

// matches reports whether a name in c stands for a name of its run.
func (c Case) matches(own, inRun string) bool { return own == inRun || c.Loose && Alike(own, inRun) }

// Misfits lists the names in c that its run did not have, as in "host n9".
func (c Case) Misfits(run Names) (misfits []string) {
	check := func(kind string, names, known []string) {
		for _, name := range names {
			label := kind + " " + word(name)
			fits := slices.ContainsFunc(known, func(other string) bool { return c.matches(name, other) })
			if !fits && !slices.Contains(misfits, label) {
				misfits = append(misfits, label)
			}
		}
	}
	check("setting", slices.Sorted(maps.Keys(c.Settings)), run.Settings)
	check("operation", slices.Sorted(maps.Keys(c.Keep)), run.Operations)
	for _, f := range c.Faults {
		if f.Type == kernel.Fired { // Switches and holds are named after the code, and are declared nowhere.
			check("site", []string{f.Kind}, run.Sites)
		}
		check("host", slices.Concat(f.Hosts, f.Peers), run.Hosts)
	}
	return misfits
}

// withFolded returns a copy of m that also has each value under its folded name, unless
// that name is taken. A run then needs only lookups: in native mode, ranging over a map
// would draw on its randomness.
func withFolded[V any](m map[string]V) map[string]V {
	both := map[string]V{}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		both[kernel.Folded(name)] = m[name]
	}
	maps.Copy(both, m)
	return both
}

// checksum changes if a name in c is edited, but not if its lines are reordered.
func (c Case) checksum() string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.Settings)), maps.Keys(c.Keep))
	for _, f := range c.Faults {
		names = append(append(append(names, f.Kind), f.Hosts...), f.Peers...)
	}
	slices.Sort(names)
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", slices.Compact(names)))
	return fmt.Sprintf("%x", hash[:4])
}
