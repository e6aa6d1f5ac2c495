// Concurrency measures how soon "detsim explore -race -leaks" finds each of the bugs
// in testdata/bugs, beside "go test -race" repeated for the same CPU time.
//
//	go run ./internal/tools/concurrency [-starts 3] [-seeds 10000]
//
// It fails if a bug is missed, or if a test fails once its bug is fixed.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
)

// stride keeps the searches from different starts apart.
const stride = 1_000_000

func main() {
	starts := flag.Int("starts", 3, "searches for each bug, of which the median is shown")
	seeds := flag.Uint64("seeds", 10_000, "seeds after which a search gives up")
	fixedSeeds := flag.Uint64("fixed", 1000, "seeds for which each fixed program must pass")
	compare := flag.Bool("compare", true, "give go test -race the same CPU time")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), max(*starts, 1), *seeds, *fixedSeeds, *compare); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, starts int, seeds, fixedSeeds uint64, compare bool) error {
	dir, err := os.MkdirTemp("", "concurrency-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b, err := build(ctx, dir)
	if err != nil {
		return err
	}
	fmt.Println("| Bug | Found as | Seeds | CPU s | `go test -race` in that time |\n|---|---|--:|--:|---|")
	for _, test := range b.tests {
		finds := make([]find, starts)
		for i := range finds {
			if finds[i], err = b.search(ctx, test, 1+uint64(i)*stride, seeds); err != nil {
				return err
			}
		}
		slices.SortFunc(finds, func(a, b find) int { return int(a.cpu - b.cpu) })
		f := finds[starts/2]
		if r, _, err := b.explore(ctx, test, 1, fixedSeeds, "-fixed"); err != nil || r.Failed > 0 || r.Seeds < fixedSeeds {
			return fmt.Errorf("%s does not pass once it is fixed: %+v %w", test, r, err)
		}
		stock := "not run"
		if compare {
			stock = b.repeat(ctx, test, f.cpu)
		}
		fmt.Printf("| %s | %s | %d | %.2f | %s |\n", test[len("Test"):], f.property, f.seeds, f.cpu.Seconds(), stock)
	}
	return nil
}
