package programs

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/dst/dst/internal/build/goflags"
	"github.com/dst/dst/internal/build/overlay"
	"github.com/dst/dst/internal/build/usercache"
)

// Only running a test shows which programs it uses, and each one that its binary lacks costs
// another build. This file guesses them. A wrong guess costs time, and changes no run.

var literalName = regexp.MustCompile(`\bProgram\("([^"@\\]+)"\)`)

// Expected returns the names that the tests in dir spell out, or have used before.
func Expected(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".go" {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		for _, match := range literalName.FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
	}
	notes := notesOf(dir)
	entries, _ = os.ReadDir(notes)
	for _, entry := range entries {
		if name, err := os.ReadFile(filepath.Join(notes, entry.Name())); err == nil && usercache.Hash(name) == entry.Name() {
			names = append(names, string(name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Note remembers that a test in dir has used a name.
func Note(dir, name string) {
	if notes := notesOf(dir); notes != "" {
		_ = usercache.Write(filepath.Join(notes, usercache.Hash([]byte(name))), []byte(name))
	}
}

func notesOf(dir string) string {
	cache, err := usercache.Dir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "programs", usercache.Hash([]byte(dir)))
}

// Command is overlay.Command for "go test". If the arguments name one directory, it links the
// programs that are expected there, so that the test binary need not be built a second time.
func Command(ctx context.Context, args []string) (*exec.Cmd, error) {
	line := goflags.Parse(args)
	operands := line.Only("").Words()
	if operands == nil {
		operands = []string{"."}
	}
	dir, err := filepath.Abs(line.Value("C"))
	if err != nil || len(operands) > 1 || !isRelative(operands[0]) {
		return overlay.Command(ctx, "test", args)
	}
	t := Test{dir, line.Only(goflags.ForBuild...).Words(), operands, Expected(filepath.Join(dir, operands[0]))}
	if t.Programs == nil {
		return overlay.Command(ctx, "test", args)
	}
	b, err := t.prepare(ctx)
	if err != nil {
		return nil, err
	}
	// The vet command cannot run in a directory that exists only in the overlay.
	return b.Command(ctx, "test", append([]string{"-vet=off"}, args...)), nil
}
