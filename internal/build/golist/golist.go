// Package golist reads what go list says of packages.
package golist

import (
	"bytes"
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strings"
)

// Package is what go list says of a package.
type Package struct {
	ImportPath, Name, Dir                     string
	Standard                                  bool
	GoFiles, IgnoredGoFiles, EmbedFiles, Deps []string
	TestGoFiles, XTestGoFiles                 []string
}

// Imports reports whether p depends on a package. It also accepts the copy that is
// compiled for a test: "path [p.test]".
func (p Package) Imports(importPath string) bool {
	return slices.ContainsFunc(p.Deps, func(dep string) bool { return dep == importPath || strings.HasPrefix(dep, importPath+" ") })
}

// Run runs a go list command that prints JSON. Listing no package is an error.
func Run(cmd *exec.Cmd) ([]Package, error) { return Decode[Package](Output(cmd)) }

// Output runs a command. If that fails, the error is what it has written to standard error.
func Output(cmd *exec.Cmd) ([]byte, error) {
	var said bytes.Buffer
	cmd.Stderr = &said
	out, err := cmd.Output()
	if text := strings.TrimSpace(said.String()); err != nil && text != "" {
		return out, errors.New(text)
	}
	return out, err
}

// Decode takes the results of Output, and reads the values that a go command has printed
// under -json. Without an error, there is at least one.
func Decode[T any](out []byte, err error) (values []T, _ error) {
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		var value T
		err = decoder.Decode(&value)
		values = append(values, value)
	}
	if err == nil && values == nil {
		err = errors.New("the go command has listed nothing")
	}
	return values, err
}

// IsTestMain reports whether p is the main package that the go command writes for a test binary.
func (p Package) IsTestMain() bool {
	return p.Name == "main" && strings.HasSuffix(p.ImportPath, ".test")
}
