// Package programs builds what simtest.Program names.
//
// A main package of the test's own build is linked into the test binary. The overlay
// gives its files another package name, so that it can be imported, and adds a test file
// that imports it. It keeps its path, and so its embedded files, its C and its right to
// internal packages. A name with a version is built apart, as an executable.
package programs

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/dst/dst/internal/build/golist"
)

// shell runs commands in one directory and environment.
type shell struct {
	ctx context.Context
	dir string
	env []string // nil for this process's own
}

func (s shell) in(dir string) shell {
	s.dir = dir
	return s
}

func (s shell) run(name string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(s.ctx, name, args...)
	cmd.Dir = s.dir
	if s.env != nil {
		cmd.Env = append(slices.Clip(s.env), "PWD="+s.dir)
	}
	return golist.Output(cmd)
}

// listedModule is what the go command says of a module.
type listedModule struct{ Path, Version, Dir, GoMod string }

func isRelative(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return first == "." || first == ".."
}

// checkPath refuses what the go command would take for a flag, a file or a set of packages.
func checkPath(path string) error {
	switch {
	case path == "", path[0] == '-', strings.Contains(path, "..."), strings.HasSuffix(path, ".go"):
	case path == "all", path == "std", path == "cmd", path == "tool", path == "work":
	default:
		return nil
	}
	return fmt.Errorf(`%q does not name one package, as "./cmd/api" or an import path does`, path)
}
