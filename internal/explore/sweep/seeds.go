package sweep

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dst/dst/internal/explain/report"
)

const (
	// MaxSeeds is more than any sweep can run.
	MaxSeeds = 1 << 62
	// MaxWorkers bounds the seeds that run at once.
	MaxWorkers = 1024
)

// Shard is the seeds that leave the remainder Index when divided by Of, so that
// shards may be numbered from 0 or from 1. The zero value is all seeds.
type Shard struct{ Index, Of int }

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) {
	before, after, _ := strings.Cut(text, "/")
	index, err := strconv.Atoi(strings.TrimSpace(before))
	of, ofErr := strconv.Atoi(strings.TrimSpace(after))
	if err != nil || ofErr != nil || of < 1 || of > report.MaxShards || index < 0 || index > of {
		return Shard{}, fmt.Errorf("want I/N, such as 3/8, with I from 1 to N or from 0 to N-1, and N from 1 to %d", report.MaxShards)
	}
	return Shard{index % of, of}, nil
}

// Plan is the shard's part of count seeds from first. A count of zero is no limit.
func (s Shard) Plan(first, count uint64) report.Plan {
	p := report.Plan{First: first, Count: count}
	if s.Of > 1 {
		p.Shards, p.Of = []int{(s.Index+s.Of-1)%s.Of + 1}, s.Of
	}
	return p
}

// Seeds returns the seeds of a plan that has at most one shard. They never wrap around past 2^64-1.
func Seeds(p report.Plan) report.Range {
	last := min(p.Count-1, MaxSeeds-1, math.MaxUint64-p.First) // as an offset from the first
	if p.Of == 0 {
		return report.Range{First: p.First, Count: last + 1, Step: 1}
	}
	step := uint64(p.Of)
	skip := (uint64(p.Shards[0]) + step - p.First%step) % step
	if skip > last {
		return report.Range{First: p.First, Step: step}
	}
	return report.Range{First: p.First + skip, Count: (last-skip)/step + 1, Step: step}
}
