package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/sim/module"
)

// The baseline of the packages is Go without function bodies, which a person can
// read and a diff can show. Each package follows a line "-- directory --".

// declarations returns the baseline of the tree's public packages.
func (t tree) declarations() (string, error) {
	listing, err := output(t.root, "go", "list", "-export", "-deps", "-f", "{{.ImportPath}}\t{{.Name}}\t{{.Export}}", "./...")
	if err != nil {
		return "", err
	}
	exportFiles := map[string]string{}
	var public []string
	for _, line := range lines(listing) {
		fields := strings.Split(line, "\t")
		pkg, name := fields[0], fields[1]
		exportFiles[pkg] = fields[2]
		if strings.HasPrefix(pkg, module.Path+"/") && name != "main" && !isInternal(pkg) {
			public = append(public, pkg)
		}
	}
	slices.Sort(public)
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(pkg string) (io.ReadCloser, error) { return os.Open(exportFiles[pkg]) })
	var text strings.Builder
	for _, importPath := range public {
		pkg, err := compiled.Import(importPath)
		if err != nil {
			return "", err
		}
		stub, err := stubOf(pkg)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&text, "-- %s --\n%s", strings.TrimPrefix(importPath, module.Path+"/"), stub)
	}
	return text.String(), nil
}

func isInternal(pkg string) bool { return slices.Contains(strings.Split(pkg, "/"), "internal") }

// incompatibilities makes a module of the baseline, and has apidiff compare the tree with it.
func (t tree) incompatibilities(baseline string) ([]string, error) {
	if baseline == "" {
		return nil, nil // Nothing has been released.
	}
	dir, err := t.newModule("released")
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	var file string
	for _, line := range lines(baseline) {
		if pkg, ok := strings.CutPrefix(line, "-- "); ok {
			file = path.Join(strings.TrimSuffix(pkg, " --"), "stub.go")
			continue
		}
		if strings.HasPrefix(line, "func ") {
			line += " { panic(0) }"
		}
		files[file] += line + "\n"
	}
	for name, text := range files {
		if err := writeFile(filepath.Join(dir, name), text); err != nil {
			return nil, err
		}
	}
	released := filepath.Join(t.scratch, "released.export")
	if _, err := output(dir, "apidiff", "-m", "-w", released, module.Path); err != nil {
		return nil, err
	}
	// Apidiff exits with 0 whatever it finds.
	report, err := output(t.root, "apidiff", "-m", "-incompatible", released, module.Path)
	return lines(report), err
}
