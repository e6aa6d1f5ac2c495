// Determinism checks that a test's seeds do not depend on the process that runs
// them. Each seed runs once in a fresh process and once after other seeds, with a
// different GOMAXPROCS and GOGC, and the two digests must be equal.
//
//	go run ./internal/tools/determinism -run TestCluster -- -C examples/etcd .
//
// The arguments after the flags are build flags for the go command, and one package.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"github.com/dst/dst/internal/build/goflags"
	"github.com/dst/dst/internal/explore/worker"
)

func main() {
	var c check
	flag.StringVar(&c.tests, "run", "", "the tests to check, as for go test; they must call simtest.Run")
	flag.Uint64Var(&c.first, "seed", 1, "the first seed")
	flag.Uint64Var(&c.seeds, "seeds", 200, "how many seeds")
	plain := flag.Bool("plain", false, "build for plain mode, not native mode")
	flag.StringVar(&c.binary, "binary", "", "a test binary to run in the working directory, instead of building one")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, c, *plain, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "determinism:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, c check, plain bool, args []string) error {
	if c.tests == "" || c.seeds == 0 {
		return errors.New("want -run with the tests to check, and at least one seed")
	}
	if c.binary == "" {
		scratch, err := os.MkdirTemp("", "determinism")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		line := goflags.Parse(args) // Its operands have no name.
		built, err := worker.Builder{Native: !plain, Flags: line.Without("").Words(), Dir: scratch}.Build(ctx, line.Only("").Words())
		if err != nil {
			return err
		}
		if len(built) > 1 {
			return fmt.Errorf("%q is not one package", args)
		}
		c.binary, c.dir = built[0].Path, built[0].Dir
	}
	compared, err := c.run(ctx)
	if err == nil {
		fmt.Printf("%d runs of %d seeds have the same digest in a fresh process and after other seeds\n", compared, c.seeds)
	}
	return err
}
