package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explore/existing"
)

// summarize counts the results, and lists the tests that did not pass.
func summarize(results []existing.Result) string {
	slices.SortStableFunc(results, func(a, b existing.Result) int { return cmp.Compare(a.Package, b.Package) })
	var failures, others strings.Builder
	var passed, failed, skipped, notExplored, seeds uint64
	for _, r := range results {
		seeds += r.Seeds
		switch {
		case r.Failed > 0:
			failed++
			fmt.Fprintf(&failures, "  failed: %s %s, with %d of %s\n", r.Package, r.Test, r.Failed, report.Counted(r.Seeds, "seed"))
			for _, cause := range r.Causes {
				fmt.Fprintf(&failures, "    %s\n", cause)
			}
		case r.FailedOtherwise != "":
			failed++
			fmt.Fprintf(&failures, "  failed: %s %s, %s\n", r.Package, r.Test, r.FailedOtherwise)
		case r.Interrupted:
			notExplored++
			fmt.Fprintf(&others, "  interrupted: %s %s, after %s\n", r.Package, r.Test, report.Counted(r.Seeds, "seed"))
		case r.NotExplored != "":
			notExplored++
			fmt.Fprintf(&others, "  not explored: %s %s: %s\n", r.Package, r.Test, r.NotExplored)
			if r.Replay != "" {
				fmt.Fprintf(&others, "    that may still be a bug; see it with: %s\n", r.Replay)
			}
		case r.Skipped:
			skipped++
		default:
			passed++
		}
	}
	return fmt.Sprintf("detsim: %s, %s: %d passed, %d failed, %d skipped, %d not explored\n%s%s",
		report.Counted(uint64(len(results)), "test"), report.Counted(seeds, "seed"), passed, failed, skipped, notExplored, &others, &failures)
}

// recount tells each failure in full. An interrupted go command drops the output of
// the packages that it has yet to print.
func recount(results []existing.Result) string {
	var text strings.Builder
	for _, r := range results {
		if r.Account != "" {
			fmt.Fprintf(&text, "\ndetsim: before the interruption, %s %s had found this:\n%s\n", r.Package, r.Test, r.Account)
		}
	}
	return text.String()
}
