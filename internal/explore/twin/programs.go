package twin

import (
	"context"

	"github.com/dst/dst/internal/build/programs"
	"github.com/dst/dst/internal/explain/testbin"
)

// Want has later twins link a program that this binary lacks, in later runs of go test too.
func Want(name string) {
	latest.Lock()
	defer latest.Unlock()
	latest.wanted = append(latest.wanted, name)
	programs.Note(testbin.Dir, name)
}

// Path builds the twin, for a worker process, which has no test to hand over.
func Path() (string, error) {
	built, err := build()
	return built.Path, err
}

// Executable builds "path@version" with this binary's tags and linker flags.
func Executable(name string) (string, error) {
	// The go command cannot see that a branch has moved, or that a program's files have changed.
	if err := testbin.DefeatCache(); err != nil {
		return "", err
	}
	return programs.Versioned{
		Test: ownOrder(), Name: name, PackageDir: testbin.Dir, ModuleDir: testbin.ModuleRoot(), Environ: testbin.Environ,
	}.Build(context.Background())
}
