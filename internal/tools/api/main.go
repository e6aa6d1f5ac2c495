// Api checks that a program written against the last release still works: that
// the public packages are compatible with it, and that its commands, flags,
// environment variables and routes all remain.
//
//	go run ./internal/tools/api           check this tree against the baseline
//	go run ./internal/tools/api -record   at a release: check, then make this tree the baseline
//
// Run it at the module's root, with golang.org/x/exp/cmd/apidiff on PATH.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The baseline's files.
const (
	packagesFile = "internal/tools/api/released/packages.txt"
	commandsFile = "internal/tools/api/released/commands.txt"
)

func main() {
	record := flag.Bool("record", false, "if the check passes, make the tree the baseline")
	root := flag.String("tree", ".", "the `directory` of the checkout to check")
	flag.Parse()
	if err := run(*root, *record); err != nil {
		fmt.Fprintln(os.Stderr, "api:", err)
		os.Exit(1)
	}
}

func run(root string, record bool) error {
	packages, err := os.ReadFile(packagesFile)
	if err != nil {
		return err
	}
	commands, err := os.ReadFile(commandsFile)
	if err != nil {
		return err
	}
	var t tree
	if t.root, err = filepath.Abs(root); err != nil {
		return err
	}
	if t.scratch, err = os.MkdirTemp("", "detsim-api"); err != nil {
		return err
	}
	defer os.RemoveAll(t.scratch)

	breaks, err := t.incompatibilities(string(packages))
	if err != nil {
		return err
	}
	features, err := t.commandFeatures()
	if breaks = append(breaks, missing(lines(string(commands)), features)...); len(breaks) > 0 {
		err = errors.Join(fmt.Errorf("these changes break users of the release:\n%s", strings.Join(breaks, "\n")), err)
	}
	if err != nil || !record {
		return err
	}
	declarations, err := t.declarations()
	if err != nil {
		return err
	}
	return errors.Join(writeFile(packagesFile, declarations), writeFile(commandsFile, strings.Join(features, "\n")+"\n"))
}

func missing(released, current []string) (breaks []string) {
	for _, feature := range released {
		if !slices.Contains(current, feature) {
			breaks = append(breaks, "- "+feature+": removed")
		}
	}
	return breaks
}

// A tree is a checkout of a module, with a directory for what is built from it.
type tree struct{ root, scratch string }

// output runs a program in dir, and returns what it printed to standard output.
func output(dir, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s%s", filepath.Base(program), strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), nil
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

func writeFile(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(text), 0o644)
}

// newModule makes a directory with the tree's go.mod and go.sum.
func (t tree) newModule(name string) (string, error) {
	dir := filepath.Join(t.scratch, name)
	for _, file := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(t.root, file))
		if err == nil {
			err = writeFile(filepath.Join(dir, file), string(text))
		}
		if err != nil {
			return "", err
		}
	}
	return dir, nil
}
