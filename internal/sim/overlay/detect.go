package overlay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/sim/module"
)

const simtestPackage = module.Path + "/detsim/simtest"

// needsGlobals reports whether a test of these packages may start a boot with
// package-level variables of its own. The flags are those that choose files, and
// replaced is the user's overlay. A wrong yes costs time, and a wrong no is
// reported by the test.
func needsGlobals(ctx context.Context, dir string, flags, packages []string, replaced map[string]string) (bool, error) {
	switch value := os.Getenv("DETSIM_GLOBALS"); value {
	case "0", "1":
		return value == "1", nil
	case "":
	default:
		return false, fmt.Errorf("DETSIM_GLOBALS is %q: want 0 or 1", value)
	}
	listing, err := goOutput(ctx, dir, slices.Concat([]string{"list", "-e", "-test", "-deps", "-json=ImportPath,Dir,GoFiles,CgoFiles,Imports"}, flags, packages))
	if err != nil {
		return false, nil // The build will explain.
	}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p struct {
			ImportPath, Dir            string
			GoFiles, CgoFiles, Imports []string
		}
		if err := decoder.Decode(&p); err != nil {
			return false, fmt.Errorf("go list: %w", err)
		}
		if !isSimtest(p.ImportPath) && !slices.ContainsFunc(p.Imports, isSimtest) {
			continue
		}
		for _, name := range append(p.GoFiles, p.CgoFiles...) {
			if isSimtest(p.ImportPath) && !strings.HasSuffix(name, "_test.go") {
				continue
			}
			name = filepath.Join(p.Dir, name)
			if text, err := os.ReadFile(cmp.Or(replaced[name], name)); err == nil && asksForGlobals(text) {
				return true, nil
			}
		}
	}
	return false, nil
}

// isSimtest also accepts the copy that is compiled for a test: "path [p.test]".
func isSimtest(path string) bool {
	return path == simtestPackage || strings.HasPrefix(path, simtestPackage+" ")
}

// asksForGlobals looks for FreshGlobals, and for what may be T.Process: not for
// cmd.Process.Kill(), or for a call with too few arguments or a context.
func asksForGlobals(source []byte) (asks bool) {
	if !bytes.Contains(source, []byte("Process")) && !bytes.Contains(source, []byte("FreshGlobals")) {
		return false
	}
	file, _ := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution|parser.AllErrors)
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if name, ok := n.(*ast.Ident); ok && name.Name == "FreshGlobals" {
			asks = true
		} else if s, ok := n.(*ast.SelectorExpr); ok && s.Sel.Name == "Process" {
			switch parent := stack[len(stack)-1].(type) {
			case *ast.SelectorExpr, *ast.BinaryExpr, *ast.StarExpr:
			case *ast.CallExpr:
				asks = asks || parent.Fun != s || len(parent.Args) >= 2 && types.ExprString(parent.Args[0]) != "ctx"
			default:
				asks = true
			}
		}
		return !asks
	})
	return asks
}
