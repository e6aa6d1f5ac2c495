// Package overlay builds Go programs against a runtime with the simulator's
// hooks in it.
//
// It edits copies of a few files of the user's own toolchain, adds the files in
// _std, and hands the result to the go command's -overlay flag. Nothing in
// GOROOT changes.
package overlay

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Build is how to run the go command in native mode.
type Build struct {
	// Overlay is the value of the -overlay flag.
	Overlay string
	// GOROOT is the root that Overlay applies to, with the go command in it.
	GOROOT string
}

// Env returns the variables that pin the go command to the build's toolchain.
func (b Build) Env() []string {
	return []string{"GOROOT=" + b.GOROOT, "GOTOOLCHAIN=local"}
}

// Prepare generates or finds the overlay for a go command with these arguments.
func Prepare(ctx context.Context, args []string) (Build, error) {
	dir, _ := cutFlag(args, "C")
	var moduleFlags []string
	for _, name := range []string{"mod", "modfile"} {
		if value, _ := cutFlag(args, name); value != "" {
			moduleFlags = append(moduleFlags, "-"+name+"="+value)
		}
	}
	mismatch := make(chan error, 1)
	go func() { mismatch <- checkLibrary(ctx, dir, moduleFlags) }()
	tc, err := findToolchain(ctx, dir)
	if mismatch := <-mismatch; err == nil {
		err = mismatch
	}
	if err != nil {
		return Build{}, err
	}
	var b Build
	if b.Overlay, b.GOROOT, err = install(tc); err != nil {
		return Build{}, err
	}
	if users, _ := cutFlag(slices.Concat(strings.Fields(tc.GOFLAGS), args), "overlay"); users != "" {
		b.Overlay, err = merge(b.Overlay, users, dir)
	}
	return b, err
}

// Command returns "go verb args..." in native mode, for a verb that takes build
// flags. Cancelling ctx interrupts it.
func Command(ctx context.Context, verb string, args []string) (*exec.Cmd, error) {
	dir, rest := cutFlag(args, "C")
	if dir != "" && flagName(args[0]) != "C" {
		return nil, errors.New("-C must be the first flag")
	}
	b, err := Prepare(ctx, args)
	if err != nil {
		return nil, err
	}
	line := []string{verb}
	if dir != "" {
		line = append(line, "-C", dir)
	}
	_, rest = cutFlag(rest, "overlay")
	cmd := exec.CommandContext(ctx, filepath.Join(b.GOROOT, "bin", "go"), slices.Concat(line, []string{"-overlay", b.Overlay}, rest)...)
	cmd.Env = append(os.Environ(), b.Env()...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd, nil
}

// cutFlag returns the last value of one of the go command's flags, and the
// arguments without it.
func cutFlag(args []string, name string) (value string, rest []string) {
	for i := 0; i < len(args); i++ {
		_, joined, hasValue := strings.Cut(args[i], "=")
		switch {
		case flagName(args[i]) == "args" || args[i] == "--":
			return value, append(rest, args[i:]...)
		case flagName(args[i]) == name && hasValue:
			value = joined
		case flagName(args[i]) == name && i+1 < len(args):
			i++
			value = args[i]
		default:
			rest = append(rest, args[i])
		}
	}
	return value, rest
}

func flagName(arg string) string {
	arg, isFlag := strings.CutPrefix(arg, "-")
	if !isFlag {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(arg, "-"), "=")
	return name
}
