package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/explain/eventlog"
)

// Merge joins the reports at paths, each a directory or its JSON file, and saves
// the result in dir with the files that it links. It refuses sweeps that do not
// belong together; [Report.Gaps] tells of those that are absent.
func Merge(dir string, paths []string) (*Report, error) {
	var all Report
	origin := map[*Sweep]string{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, DataFile)
		}
		r, err := Read(path)
		if err != nil {
			return nil, err
		}
		if len(r.Sweeps) == 0 {
			return nil, fmt.Errorf("%s holds no sweep", path)
		}
		for _, s := range r.Sweeps {
			origin[s] = path
		}
		all.Sweeps = append(all.Sweeps, r.Sweeps...)
	}
	slices.SortStableFunc(all.Sweeps, compareSweeps)
	if err := all.checkConflicts(origin); err != nil {
		return nil, err
	}
	merged := all.Joined()
	if err := Prepare(dir); err != nil {
		return nil, err
	}
	if err := merged.gatherFiles(dir, &all, origin); err != nil {
		return nil, err
	}
	return merged, withReport(dir, func(*Report) error { return merged.write(dir) })
}

// checkConflicts refuses sweeps that do not belong together. They must be sorted.
func (r *Report) checkConflicts(origin map[*Sweep]string) error {
	builds := map[string]*Sweep{}
	var holders map[int]*Sweep
	for i, s := range r.Sweeps {
		clash := func(other *Sweep, err error) error {
			return fmt.Errorf("%s and %s: %s of %s: %w", origin[other], origin[s], s.Name(), s.Package, err)
		}
		if other := builds[s.Package]; other != nil && other.Build != s.Build {
			return clash(other, conflict(other, s))
		}
		builds[s.Package] = s
		if i == 0 || compareTests(r.Sweeps[i-1], s) != 0 {
			holders = map[int]*Sweep{}
		} else if err := conflict(r.Sweeps[i-1], s); err != nil {
			return clash(r.Sweeps[i-1], err)
		}
		for _, shard := range s.Plan.Shards {
			if other := holders[shard]; other != nil {
				return clash(other, conflict(other, s))
			}
			holders[shard] = s
		}
	}
	return nil
}

// conflict says why a and b are not different shards of one sweep.
func conflict(a, b *Sweep) error {
	p, q := a.Plan, b.Plan
	switch {
	case a.Build != b.Build:
		return fmt.Errorf("different builds, %v and %v; build every shard from one commit with one Go version, "+
			"in the same directory or with -trimpath", a.Build, b.Build)
	case !slices.Equal(a.Flags, b.Flags):
		return fmt.Errorf("different flags, %q and %q", strings.Join(a.Flags, " "), strings.Join(b.Flags, " "))
	case p.First != q.First || p.Count != q.Count:
		return fmt.Errorf("different seeds, %s and %s", p.seedsText(), q.seedsText())
	case p.Of == 0 && q.Of == 0:
		return errors.New("the whole sweep is repeated")
	case p.Of != q.Of:
		return fmt.Errorf("different numbers of shards, %d and %d", max(p.Of, 1), max(q.Of, 1))
	}
	for _, shard := range q.Shards {
		if _, found := slices.BinarySearch(p.Shards, shard); found {
			return fmt.Errorf("shard %s is repeated", shardText(shard, p.Of))
		}
	}
	return nil
}

func (p Plan) seedsText() string {
	if p.Count == 0 {
		return fmt.Sprintf("from %d for a time", p.First)
	}
	return fmt.Sprintf("%d from %d", p.Count, p.First)
}

func shardText(shard, of int) string {
	if shard == of {
		return fmt.Sprintf("%d/%d (or 0/%d)", of, of, of)
	}
	return fmt.Sprintf("%d/%d", shard, of)
}

// Joined returns a report with one sweep for each test.
func (r *Report) Joined() *Report {
	joined := new(Report)
	var sum *Sweep
	for _, s := range slices.SortedStableFunc(slices.Values(r.Sweeps), compareSweeps) {
		if sum == nil || compareTests(sum, s) != 0 {
			sum = &Sweep{Package: s.Package, Test: s.Test, Call: s.Call, Build: s.Build, Flags: s.Flags, Plan: s.Plan}
			sum.Plan.Shards = nil
			joined.Sweeps = append(joined.Sweeps, sum)
		}
		sum.Plan.Shards = append(sum.Plan.Shards, s.Plan.Shards...)
		sum.Busy, sum.CPU = sum.Busy+s.Busy, sum.CPU+s.CPU
		sum.Add(&s.Tally)
		if sum.Stopped == "" && s.Stopped != "" {
			sum.Stopped = s.Stopped
			if len(s.Plan.Shards) == 1 && !strings.HasPrefix(s.Stopped, "shard ") {
				sum.Stopped = "shard " + shardText(s.Plan.Shards[0], s.Plan.Of) + ": " + s.Stopped
			}
		}
	}
	for _, s := range joined.Sweeps {
		slices.Sort(s.Plan.Shards)
		if len(s.Plan.Shards) == s.Plan.Of {
			s.Plan.Shards, s.Plan.Of, s.Ran = nil, 0, s.Ran.woven()
		}
	}
	return joined
}

// Gaps tells of missing shards and unfinished sweeps in a joined report.
func (r *Report) Gaps() []string {
	var gaps []string
	tests := map[string][]string{}
	note := func(gap string, s *Sweep) {
		if tests[gap] == nil {
			gaps = append(gaps, gap)
		}
		tests[gap] = append(tests[gap], s.Name())
	}
	for _, s := range r.Sweeps {
		var missing []string
		for shard := 1; shard <= s.Plan.Of; shard++ {
			if _, found := slices.BinarySearch(s.Plan.Shards, shard); !found {
				missing = append(missing, shardText(shard, s.Plan.Of))
			}
		}
		if len(missing) > 0 {
			note("missing "+plural(len(missing), "shard")+" "+eventlog.Abridge(missing, 12), s)
		}
		if s.Stopped != "" {
			note("stopped early, "+s.Stopped, s)
		}
	}
	for i, gap := range gaps {
		gaps[i] = eventlog.Abridge(tests[gap], 3) + ": " + gap
	}
	return gaps
}
