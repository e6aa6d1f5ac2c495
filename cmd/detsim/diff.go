package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/dst/dst/internal/explain/eventlog"
)

const (
	diffUsage      = "detsim diff [-context N] [-logs] A B"
	maxDiffContext = 100_000
)

var errLogsDiffer = errors.New("the logs differ")

func runDiff(args []string) error { return diffLogs(os.Stdout, args) }

func diffLogs(out io.Writer, args []string) error {
	var options eventlog.DiffOptions
	flags := flag.NewFlagSet("detsim diff", flag.ExitOnError)
	flags.IntVar(&options.Context, "context", 5, "show `N` events before and after the first difference")
	flags.BoolVar(&options.Logs, "logs", false, "compare log lines too")
	flags.Usage = func() {
		fmt.Fprint(os.Stderr, "Usage: "+diffUsage+"\n\n"+
			"Shows where two event logs, as written by go test's -events flag, part.\n\n")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 2 {
		return errors.New("give two event logs, after any flags; usage: " + diffUsage)
	}
	if options.Context < 0 || options.Context > maxDiffContext {
		return fmt.Errorf("-context must be from 0 to %d", maxDiffContext)
	}

	var logs [2]*eventlog.Reader
	for i, path := range flags.Args() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		logs[i] = eventlog.NewReader(path, file)
	}
	comparison, err := eventlog.Diff(logs[0], logs[1], options)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprint(out, comparison); err != nil || !comparison.Differ {
		return err
	}
	return errLogsDiffer
}
