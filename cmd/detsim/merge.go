package main

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"

	"github.com/dst/dst/internal/explain/report"
)

const mergeUsage = `Usage: detsim merge [flags] REPORT...

Joins the reports of a sweep's shards, each a directory or its report.json. It
fails if a seed failed, or a shard is missing, repeated or from another build.

`

func runMerge(args []string) error {
	flags := flag.NewFlagSet("detsim merge", flag.ContinueOnError)
	out := flags.String("report", defaultReport, "write the joined report to this `directory`")
	require := flags.Bool("require", true, requireUsage)
	var paths []string
	for {
		if err := parseFlags(flags, mergeUsage, args); err != nil {
			return err
		}
		if flags.NArg() == 0 {
			break
		}
		paths, args = append(paths, flags.Arg(0)), flags.Args()[1:]
	}
	if len(paths) == 0 {
		return errors.New("no report given; usage: detsim merge [-report DIR] REPORT...") //nolint:staticcheck // The dots are syntax.
	}
	dir, err := filepath.Abs(*out)
	if err != nil {
		return err
	}
	merged, err := report.Merge(dir, paths)
	if err != nil {
		return err
	}
	err = conclude(merged, dir, *require)
	for _, gap := range merged.Gaps() {
		err = errors.Join(err, fmt.Errorf("incomplete: %s", gap))
	}
	return err
}
