package programs

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/build/golist"
	"github.com/dst/dst/internal/build/overlay"
)

// Test is the go test command that builds one package's test binary.
type Test struct {
	// Dir is where the command runs.
	Dir string
	// Flags are its build flags, and Operands the package or its files.
	Flags, Operands []string
	// Programs are the names that simtest.Program has been, or may be, given.
	Programs []string
}

// A binary's Test is recorded, so that it can be built again with more programs.
const recordSuffix = ".detsim-build"

func (t Test) record() []byte {
	text, _ := json.Marshal(t) // Strings cannot fail.
	return text
}

// recordBeside names a file that exists only in the overlay.
func recordBeside(manifest string) string {
	return filepath.Join(filepath.Dir(manifest), "test"+recordSuffix)
}

// TestOf returns the Test that has built a binary, or made the overlay that it was built with.
func TestOf(binary, manifest string) (t Test, err error) {
	text, err := os.ReadFile(binary + recordSuffix)
	if read, noOverlay := (overlay.Build{Overlay: manifest}).Reader(); err != nil && noOverlay == nil {
		text, err = read(recordBeside(manifest))
	}
	if err == nil {
		err = json.Unmarshal(text, &t)
	}
	return t, err
}

// linker is one build of a Test.
type linker struct {
	Test
	ctx    context.Context
	build  overlay.Build // without the programs
	tested listedPackage
	// awake holds the packages that the test itself imports. A package that only programs import
	// is dormant: it is initialised in their boots, and not when the test binary starts.
	awake map[string]bool
	found map[string]*program
}

func (t Test) newLinker(ctx context.Context) (l *linker, err error) {
	l = &linker{Test: t, ctx: ctx}
	l.build, err = overlay.Prepare(ctx, append([]string{"-C", t.Dir}, t.Flags...))
	if err != nil || len(t.Programs) == 0 {
		return l, err
	}
	if err := l.listTest(); err != nil {
		return l, err
	}
	l.found, err = l.find(t.Programs)
	return l, err
}

// Build writes the test binary to path, in native mode, with the programs in it. A name
// that cannot be linked is no error here: the binary says why to the test that uses it.
func (t Test) Build(ctx context.Context, path string) error {
	if err := os.WriteFile(path+recordSuffix, t.record(), 0o644); err != nil {
		return err
	}
	l, err := t.newLinker(ctx)
	if err != nil {
		return err
	}
	err = l.compile(path)
	if err != nil && l.findBroken() {
		err = l.compile(path)
	}
	return err
}

// prepare is Build for a caller that runs go test itself, on that one package.
func (t Test) prepare(ctx context.Context) (overlay.Build, error) {
	l, err := t.newLinker(ctx)
	if err != nil {
		return l.build, err
	}
	b, err := l.link()
	if err == nil && l.check(b, "-test", l.Operands[0]) != nil && l.findBroken() {
		return l.link()
	}
	return b, err
}

func (l *linker) compile(path string) (err error) {
	b, operands := l.build, l.Operands
	if l.found != nil {
		b, err = l.link()
		if err != nil {
			return err
		}
		if strings.HasSuffix(operands[0], ".go") {
			operands = append(slices.Clip(operands), filepath.Join(filepath.Dir(operands[0]), tableFile))
		}
	}
	_, err = golist.Output(b.Command(l.ctx, "test", slices.Concat([]string{"-C", l.Dir, "-c", "-vet=off", "-o", path}, l.Flags, operands)))
	return err
}

// check compiles packages, and links nothing.
func (l *linker) check(b overlay.Build, args ...string) error {
	_, err := golist.Output(b.Command(l.ctx, "list", slices.Concat([]string{"-C", l.Dir, "-export"}, l.Flags, args)))
	return err
}

// findBroken looks for programs that do not compile, so that they fail only their own tests.
func (l *linker) findBroken() (some bool) {
	for _, p := range l.found {
		if p.err == nil {
			p.err = l.check(l.build, p.ImportPath)
			some = some || p.err != nil
		}
	}
	return some
}
