package native

import (
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/module"
)

// callSite is a place in the program from which a hook is called.
type callSite struct {
	pc                 uintptr
	position, taskName string
	point              kernel.SwitchPoint
	inRuntime          bool
	// switchable says that a task may be preempted here.
	switchable bool
}

// unswitchable lists the packages, with those below them, whose operations are
// not preempted. The simulator's own code relies on running undisturbed. The
// others fill process-wide caches under locks on first use.
var unswitchable = []string{
	module.Path + "/internal", module.Path + "/detsim", module.Path + "/buggify", module.Path + "/raft", module.Path + "/workloads",
	"google.golang.org/protobuf", "github.com/golang/protobuf", "github.com/gogo/protobuf",
	"github.com/prometheus", "go.opentelemetry.io", "go.opencensus.io",
	"github.com/hashicorp/go-metrics", "github.com/armon/go-metrics", "github.com/hashicorp/go-msgpack",
	"github.com/ugorji/go", "github.com/stretchr/testify",
}

var (
	sites  = map[uintptr]*callSite{}
	recent [1024]*callSite
)

func siteAt(pc uintptr) *callSite {
	slot := &recent[pc%uintptr(len(recent))]
	if s := *slot; s != nil && s.pc == pc {
		return s
	}
	if sites[pc] == nil {
		detached(func() { sites[pc] = newSite(pc) })
	}
	*slot = sites[pc]
	return *slot
}

func newSite(pc uintptr) *callSite {
	// The address is that of the instruction after the call.
	f := runtime.FuncForPC(pc - 1)
	file, line := f.FileLine(pc - 1)
	pkg := packageOf(f.Name())
	s := &callSite{pc: pc, position: fmt.Sprintf("%s:%d", path.Base(file), line), inRuntime: pkg == "runtime"}
	s.point.Position = s.position
	s.taskName = "go " + s.position
	if f.Name() == "time.goFunc" || strings.HasPrefix(f.Name(), "context.(*afterFuncCtx)") {
		s.taskName = pkg + ".AfterFunc"
	}
	s.switchable = strings.HasSuffix(file, "_test.go") || !standard(pkg) && !within(pkg, unswitchable...)
	return s
}

// packageOf returns the import path in a function's full name.
func packageOf(function string) string {
	function, _, _ = strings.Cut(function, "[")
	dir, last := path.Split(function)
	last, _, _ = strings.Cut(last, ".")
	return dir + strings.ReplaceAll(last, "%2e", ".")
}

func within(pkg string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return pkg == root || strings.HasPrefix(pkg, root+"/") || pkg == root+"_test"
	})
}

// standard reports whether pkg is in the standard library. A path without a
// dot may also be a module of the user's.
func standard(pkg string) bool {
	first, _, _ := strings.Cut(pkg, "/")
	return !strings.Contains(first, ".") && !within(pkg, modules()...)
}

var modules = sync.OnceValue(func() []string {
	paths := []string{"main", "command-line-arguments"}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			paths = append(paths, m.Path)
		}
	}
	return paths
})
