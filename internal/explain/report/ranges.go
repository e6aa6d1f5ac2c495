package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dst/dst/internal/explain/eventlog"
)

// Range is Count seeds, Step apart.
type Range struct {
	First uint64 `json:"first"`
	Count uint64 `json:"count"`
	Step  uint64 `json:"step"`
}

// Seed returns the nth seed, from 0.
func (r Range) Seed(n uint64) uint64 { return r.First + n*r.Step }

// Cut returns the first n seeds, or all if there are fewer, and the rest.
func (r Range) Cut(n uint64) (head, rest Range) {
	n = min(n, r.Count)
	return Range{r.First, n, r.Step}, Range{r.Seed(n), r.Count - n, r.Step}
}

func (r Range) String() string {
	switch {
	case r.Count == 1:
		return fmt.Sprint(r.First)
	case r.Step == 1:
		return fmt.Sprintf("%d–%d", r.First, r.Seed(r.Count-1))
	}
	return fmt.Sprintf("%d–%d in steps of %d", r.First, r.Seed(r.Count-1), r.Step)
}

// Ranges is a set of seeds. No two of its ranges share one.
type Ranges []Range

// Union joins two sets that share no seed. Ranges that continue each other become one.
func (rs Ranges) Union(other Ranges) Ranges {
	all := slices.DeleteFunc(slices.Concat(rs, other), func(r Range) bool { return r.Count == 0 })
	slices.SortFunc(all, func(a, b Range) int {
		return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.First%a.Step, b.First%b.Step), cmp.Compare(a.First, b.First))
	})
	var joined Ranges
	for _, r := range all {
		if i := len(joined) - 1; i >= 0 && joined[i].Step == r.Step && joined[i].Seed(joined[i].Count) == r.First {
			joined[i].Count += r.Count
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// woven returns one range if the set has no gaps, as when all shards finished.
func (rs Ranges) woven() Ranges {
	if len(rs) == 0 {
		return rs
	}
	first, last := rs[0].First, rs[0].First
	for _, r := range rs {
		first, last = min(first, r.First), max(last, r.Seed(r.Count-1))
	}
	if count := rs.count(); last-first == count-1 {
		return Ranges{{first, count, 1}}
	}
	return rs
}

func (rs Ranges) count() (n uint64) {
	for _, r := range rs {
		n += r.Count
	}
	return n
}

func (rs Ranges) String() string {
	texts := make([]string, len(rs))
	for i, r := range rs {
		texts[i] = r.String()
	}
	return eventlog.Abridge(texts, 4)
}
