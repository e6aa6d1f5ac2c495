package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/report"
)

// This file measures the bugs of real systems. Their seeds are dear, so one search goes on
// past each failure and counts them all. That also gives a steadier figure than the time
// to a first find.

const countHeader = "| Target | Bug | Met | First seed | Seeds for each | CPU s for each | Control |\n|---|---|--:|--:|--:|--:|---|"

// A control runs for controlFactor times as long as its rarest bug takes on average, but
// for at most half as long as the search.
const controlFactor = 3

// count prints a row for each bug of a target, and returns an error for each that falls short.
func (h *hunter) count(ctx context.Context, t target) error {
	ran, err := h.countAll(ctx, t, t.variant, h.limitOf(t))
	if err != nil {
		return err
	}
	printCounts(h.progress, t.name, ran)
	controls := map[string]*report.Sweep{}
	for _, b := range t.bugs {
		met := known(ran, b.name)
		if met == nil {
			fmt.Fprintf(h.out, "| %s | %s | 0 | | over %s | over %.0f | |\n", t.name, b.name, report.Number(ran.Seeds), ran.CPU.Seconds())
			err = errors.Join(err, fmt.Errorf("no seed met %s", b.name))
			continue
		}
		verdict := "none exists"
		if b.control.name != "" {
			var broken error
			verdict, broken = h.countControl(ctx, t, b, ran, controls)
			err = errors.Join(err, broken)
		}
		fmt.Fprintf(h.out, "| %s | %s | %d | %d | %s | %.0f | %s |\n",
			t.name, b.name, met.Count, met.Seeds[0], report.Number(ran.Seeds/met.Count), meanTime(ran, b).Seconds(), verdict)
	}
	return err
}

// countAll first checks that the test knows each bug by its name, which -seek refuses
// otherwise. Without that, a control could hold because it was never able to meet its bug.
func (h *hunter) countAll(ctx context.Context, t target, v variant, cpu time.Duration) (*report.Sweep, error) {
	for _, b := range t.bugs {
		if _, err := h.sweep(ctx, v, h.seed, 1, "-detsim.seek="+b.name); err != nil {
			return nil, err
		}
	}
	return h.search(ctx, search{variant: v, first: h.seed, cpu: cpu})
}

// countControl runs a control once for all the bugs that share it, and keeps that in done.
func (h *hunter) countControl(ctx context.Context, t target, b bug, ran *report.Sweep, done map[string]*report.Sweep) (string, error) {
	name := b.control.name
	if !h.controls {
		return name + ": NOT RUN", fmt.Errorf("the control of %s was not run", b.name)
	}
	if done[name] == nil {
		var longest time.Duration
		for _, other := range t.bugs {
			if other.control.name == name {
				longest = max(longest, meanTime(ran, other))
			}
		}
		control, err := h.countAll(ctx, t, b.control.variant, min(controlFactor*longest, h.limitOf(t)/2))
		if err != nil {
			return name + ": NOT RUN", err
		}
		printCounts(h.progress, t.name+", "+name, control)
		done[name] = control
	}
	if met := known(done[name], b.name); met != nil {
		return name + ": FAILED", fmt.Errorf("seed %d of the control meets %s too", met.Seeds[0], b.name)
	}
	return name + ": held for " + extentOf(done[name]), nil
}

func printCounts(w io.Writer, title string, s *report.Sweep) {
	fmt.Fprintf(w, "%s: %s\n  %s\n", title, s.Headline(), strings.Join(s.Counts(), "\n  "))
}

// known returns the failures by which a sweep met a bug, or nil.
func known(s *report.Sweep, bug string) *report.Cause {
	if i := slices.IndexFunc(s.Known, func(c *report.Cause) bool { return c.Known == bug }); i >= 0 {
		return s.Known[i]
	}
	return nil
}

// meanTime is zero for a bug that was not met.
func meanTime(s *report.Sweep, b bug) time.Duration {
	if met := known(s, b.name); met != nil {
		return s.CPU / time.Duration(met.Count)
	}
	return 0
}

// searchForNew prints each failure that has no known cause.
func (h *hunter) searchForNew(ctx context.Context, t target) error {
	ran, err := h.search(ctx, search{variant: t.variant, first: h.seed, cpu: h.novel})
	for _, c := range ran.ByFirstSeed() {
		fmt.Fprintf(h.out, "--- %s\n%s\n\n", c.Heading(), c.Example.Text)
	}
	printCounts(h.out, t.name, ran)
	if err == nil && ran.Failed > 0 {
		err = fmt.Errorf("%s failed by no known cause", report.Counted(ran.Failed, "seed"))
	}
	return err
}
