// Package rewriter is the program that the go command's -toolexec flag runs, so
// that each boot can have package-level variables of its own.
//
// It sees each package on its way to the compiler. A use of a variable x becomes
// (*detsimVar(&x, slot)), which is the running boot's cell for x, or x itself
// outside such a boot. The initialisers are copied into functions, and the
// package registers those and its init functions for package globals to run.
// No line moves, and the real start-up does what it did.
//
// Only the toolchain's own go/* packages can be trusted to read its syntax and
// export data. So this package imports nothing but the standard library, and
// package overlay compiles it from [Sources] with the toolchain in use.
package rewriter

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
)

// Sources are the files that decide what the rewriter does.
//
//go:embed rewriter.go compile.go scope.go source.go access.go classify.go generate.go xsys.go
var Sources embed.FS

// Main runs a tool and returns its exit status. The arguments are the number of
// words in the user's own -toolexec, those words, the tool and its arguments.
// The version tells this rewriter's output from any other in the build cache.
func Main(simulator, version string, args []string) int {
	debug.SetGCPercent(800) // The process is short-lived, and its garbage is small.
	err := run(simulator, version, args)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exit.ExitCode()
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "detsim:", err)
		return 1
	}
	return 0
}

func run(simulator, version string, args []string) error {
	if len(args) < 2 {
		return errors.New("the rewriter is for the go command's -toolexec flag")
	}
	words, err := strconv.Atoi(args[0])
	if err != nil || words < 0 || words+2 > len(args) {
		return fmt.Errorf("the rewriter's first argument, %q, does not count the words before the tool", args[0])
	}
	tool, args := args[1:words+2], args[words+2:]
	if filepath.Base(tool[words]) != "compile" {
		return command(tool, args).Run()
	}
	if slices.Contains(args, "-V=full") {
		var out bytes.Buffer
		cmd := command(tool, args)
		cmd.Stdout = &out
		if err := cmd.Run(); err != nil {
			return err
		}
		_, err := fmt.Println(salted(out.String(), version))
		return err
	}
	rewritten, err := rewriteArgs(simulator, args)
	if err == nil {
		return command(tool, rewritten).Run()
	}
	// The compiler explains a mistake in the user's code best.
	if failed := command(tool, args).Run(); failed != nil {
		return failed
	}
	return fmt.Errorf("cannot give each boot its own package-level variables: %w", err)
}

// salted extends the compiler's version. The go command keys its cache by the
// whole line or, for a compiler that is no release, by the end of its last word.
func salted(line, version string) string {
	return strings.TrimSpace(line) + "+detsim." + version
}

func command(tool, args []string) *exec.Cmd {
	cmd := exec.Command(tool[0], slices.Concat(tool[1:], args)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}
