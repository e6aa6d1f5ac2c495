// Package rewriter is the program that the go command's -toolexec flag runs, so
// that atomic operations are switch points and each boot has
// package-level variables of its own.
//
// It sees each package on its way to the compiler. A use of a variable x becomes
// (*detsimVar(&x, slot)), which is the running boot's cell for x, or x itself
// outside such a boot. The initialisers are copied into functions, and the
// package registers those and its init functions for package globals to run.
// No line moves, and the real start-up does what it did, unless the package is dormant.
//
// Only the toolchain's own go/* packages can be trusted to read its syntax and
// export data. So this package imports nothing but the standard library, and
// package overlay compiles it from its embedded sources with the toolchain in use.
package rewriter

import (
	"bytes"
	"embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

// Sources are the files that decide what is compiled, and so the rewriter's
// version. With [Shell] they make the package.
//
//go:embed assemble.go compile.go scope.go source.go access.go atomics.go classify.go generate.go program.go xsys.go
var Sources embed.FS

// Shell holds the other files.
//
//go:embed rewriter.go cover.go link.go
var Shell embed.FS

// Main runs a tool and returns its exit status. The arguments are the flags below,
// "--", the user's own -toolexec, the tool and its arguments. The version tells
// this rewriter's output from any other in the build cache.
func Main(simulator, version string, args []string) int {
	debug.SetGCPercent(800) // The process is short-lived, and its garbage is small.
	flags := flag.NewFlagSet("rewriter", flag.ExitOnError)
	overlay := flags.String("overlay", "", "the overlay whose files the cover tool must read")
	programs := flags.String("programs", "", "the import paths of the main packages that a test links")
	words := flags.Uint("words", 0, "the length of the user's own -toolexec")
	_ = flags.Parse(args)
	if flags.NArg() <= int(*words) {
		fmt.Fprintln(os.Stderr, "detsim: the rewriter is for the go command's -toolexec flag")
		return 2
	}
	tool, args := flags.Args()[:*words+1], flags.Args()[*words+1:]
	var err error
	switch name := filepath.Base(tool[*words]); {
	case name == "compile":
		err = compile(simulator, version, tool, args)
	case name == "asm":
		err = command(tool, assemblerArgs(simulator, tool[*words], args)).Run()
	case name == "cover" && *overlay != "":
		args, err = coverArgs(*overlay, args)
		if err == nil {
			err = command(tool, args).Run()
		}
	case name == "link":
		err = command(tool, linkArgs(strings.Fields(*programs), args)).Run()
	default:
		err = command(tool, args).Run()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exit.ExitCode()
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "detsim:", err)
		return 1
	}
	return 0
}

func compile(simulator, version string, tool, args []string) error {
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
	return fmt.Errorf("cannot prepare the package for simulation: %w", err)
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
