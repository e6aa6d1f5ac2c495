package overlay

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/dst/dst/internal/sim/globals/rewriter"
	"github.com/dst/dst/internal/sim/module"
)

const rewriterName = "detsim-rewriter"

const rewriterMain = `package main

import (
	"os"

	"detsim/rewriter"
)

func main() { os.Exit(rewriter.Main(%q, %q, os.Args[1:])) }
`

// toolexec returns the value of the -toolexec flag that puts the rewriter, if it is
// wanted, in front of the user's own.
func toolexec(ctx context.Context, tc toolchain, users string, wanted bool) (string, error) {
	words, err := splitQuoted(users)
	if err != nil {
		return "", fmt.Errorf("-toolexec: %w", err)
	}
	if len(words) >= 2 && filepath.Base(words[0]) == rewriterName { // from "detsim env"
		words = words[2:]
	}
	if wanted {
		program, err := installRewriter(ctx, tc)
		if err != nil {
			return "", err
		}
		words = append([]string{program, strconv.Itoa(len(words))}, words...)
	}
	return joinQuoted(words)
}

// installRewriter compiles the rewriter with the toolchain whose sources and export
// data it will read, unless it is cached. Its version is a hash of its sources
// alone, so that no other change to this command rebuilds the user's packages.
func installRewriter(ctx context.Context, tc toolchain) (string, error) {
	files := map[string][]byte{"go.mod": []byte("module detsim\n\ngo 1.26\n")}
	key := []byte(module.Path)
	entries, err := fs.ReadDir(rewriter.Sources, ".")
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		text, err := rewriter.Sources.ReadFile(entry.Name())
		if err != nil {
			return "", err
		}
		files[filepath.Join("rewriter", entry.Name())], key = text, append(key, text...)
	}
	files["main.go"] = fmt.Appendf(nil, rewriterMain, module.Path, shortHash(key))

	cache, err := cacheDir()
	if err != nil {
		return "", err
	}
	program := filepath.Join(cache, "rewriter-"+shortHash(fmt.Appendln(key, tc.GOVERSION, runtime.GOOS, runtime.GOARCH)), rewriterName)
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	dir := fmt.Sprint(program, ".", os.Getpid())
	defer os.RemoveAll(dir)
	for name, text := range files {
		if err := writeAtomically(filepath.Join(dir, name), text); err != nil {
			return "", err
		}
	}
	// The user's settings are for the program under test. A blank GOFLAGS also hides "go env -w".
	build := exec.CommandContext(ctx, filepath.Join(tc.GOROOT, "bin", "go"), "build", "-buildvcs=false", "-o", rewriterName)
	build.Dir = dir
	build.Env = append(os.Environ(), "GOROOT="+tc.GOROOT, "GOTOOLCHAIN=local", "GOWORK=off", "GO111MODULE=on", "GOFLAGS= ",
		"GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the rewriter of package-level variables: %w\n%s", err, bytes.TrimSpace(out))
	}
	return program, os.Rename(filepath.Join(dir, rewriterName), program)
}
