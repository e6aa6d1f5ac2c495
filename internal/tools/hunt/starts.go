package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dst/dst/internal/explain/report"
)

// This file measures the bugs that we planted. Each test has one, so its first failure is
// that bug, and the search is timed to there from several starts.

const startsHeader = "| Bug | Found as | Median seeds | Median CPU s | Each start | Control | Faults | `go test -race` |\n|---|---|--:|--:|---|---|--:|---|"

// stride keeps the searches from different starts apart.
const stride = 1_000_000

// timeStarts prints the target's row. Every start must meet its bug.
func (h *hunter) timeStarts(ctx context.Context, t target) error {
	var finds []*report.Sweep
	var times, properties []string
	for start := range uint64(h.starts) {
		first := h.seed + start*stride
		ran, err := h.search(ctx, search{variant: t.variant, first: first, cpu: h.limitOf(t), toFailure: true})
		switch {
		case err != nil:
			return err
		case ran.Failed == 0:
			return fmt.Errorf("the start at seed %d did not meet it in %s", first, extentOf(ran))
		}
		failure := firstFailure(ran)
		if len(t.properties) > 0 && !slices.Contains(t.properties, failure.Property) {
			return errors.New("the suite failed, but not by a general property:\n" + failure.Example.Text)
		}
		if !slices.Contains(properties, failure.Property) {
			properties = append(properties, failure.Property)
		}
		finds, times = append(finds, ran), append(times, fmt.Sprintf("%.2f", ran.CPU.Seconds()))
	}
	slices.SortFunc(finds, func(a, b *report.Sweep) int { return cmp.Compare(a.CPU, b.CPU) })
	median := finds[len(finds)/2]
	control, controlErr := h.runControl(ctx, t, finds)
	faults, shrinkErr := h.shrinkFind(ctx, t, firstFailure(median).Seeds[0])
	stock, stockErr := h.compare(ctx, t, median)
	fmt.Fprintf(h.out, "| %s | %s | %s | %.2f | %s | %s | %s | %s |\n", t.name, strings.Join(properties, ", "),
		report.Number(median.Seeds), median.CPU.Seconds(), strings.Join(times, ", "), control, faults, stock)
	return errors.Join(controlErr, shrinkErr, stockErr)
}

// runControl runs the test without its bug, where any failure counts against it. An explored
// test runs many seeds, and any other those that met the bug.
func (h *hunter) runControl(ctx context.Context, t target, finds []*report.Sweep) (string, error) {
	control := t.bugs[0].control
	if !h.controls {
		return control.name + ": NOT RUN", errors.New("the control was not run")
	}
	var searches []search
	for _, find := range finds {
		searches = append(searches, search{variant: control.variant, first: firstFailure(find).Seeds[0], seeds: 1})
	}
	if t.mode == explored {
		searches = []search{{variant: control.variant, first: h.seed, seeds: h.fixed}}
	}
	var seeds uint64
	for _, s := range searches {
		ran, err := h.search(ctx, s)
		if err == nil && ran.Failed > 0 {
			err = fmt.Errorf("seed %d of the control fails too, as %s", firstFailure(ran).Seeds[0], firstFailure(ran).Property)
		}
		if err != nil {
			return control.name + ": FAILED", err
		}
		seeds += ran.Seeds
	}
	return control.name + ": held for " + report.Counted(seeds, "seed"), nil
}

// compare repeats "go test -race" until it fails or has had as much CPU time as this start
// needs, processes included. A deadlock shows as a timeout, which costs none.
func (h *hunter) compare(ctx context.Context, t target, start *report.Sweep) (string, error) {
	const mostRuns = 100
	if !h.race || t.mode != explored {
		return "", nil
	}
	ours, err := h.run(ctx, t.variant, seedFlags(firstFailure(start).Seeds[0]+1-start.Seeds, start.Seeds)...)
	t.mode = stock
	runs := 0
	for left, count := ours.cpu, 10; err == nil && left > 0; count = min(2*count, mostRuns) {
		var e exit
		e, err = h.run(ctx, t.variant, fmt.Sprint("-test.count=", count), "-test.failfast", "-test.timeout=6s")
		if e.failed {
			return "found", err
		}
		left, runs = left-e.cpu, runs+count
	}
	return fmt.Sprintf("missed in %d runs", runs), err
}
