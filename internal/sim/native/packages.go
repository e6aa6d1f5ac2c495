package native

import (
	"path"
	"strings"

	"github.com/dst/dst/internal/sim/module"
)

// reach says in which boots a task may be preempted at a place.
//
// A switch point draws a random number, so a seed must reach it equally often in
// its first run in a test binary and in later ones. Code that fills a shared cache
// runs only in the first, and so must have no switch points.
type reach uint8

const (
	nowhere reach = iota
	// withOwnGlobals is code that may fill a cache in a package-level variable.
	// In a boot that has its own such variables, every run fills it anew.
	withOwnGlobals
	everywhere
)

// simulator lists the packages, with those below them, that rely on running
// undisturbed.
var simulator = []string{module.Path + "/internal", module.Path + "/detsim", module.Path + "/buggify", module.Path + "/workloads"}

// cachingLibraries are those known to fill caches under locks on the heap, which
// nothing else tells from ordinary locks, or to be written for plain mode.
var cachingLibraries = []string{
	module.Path + "/raft",
	"google.golang.org/protobuf", "github.com/golang/protobuf", "github.com/gogo/protobuf",
	"github.com/prometheus", "go.opentelemetry.io", "go.opencensus.io",
	"github.com/hashicorp/go-metrics", "github.com/armon/go-metrics", "github.com/hashicorp/go-msgpack",
	"github.com/ugorji/go", "github.com/stretchr/testify",
}

// concurrentStandard are the standard packages whose goroutines matter to their
// users, and which keep no cache that boots with their own globals share.
var concurrentStandard = []string{"io", "net/http", "net/rpc", "database/sql"}

func reachOf(pkg, file string) reach {
	switch {
	case strings.HasSuffix(file, "_test.go"):
		return everywhere
	case module.Within(pkg, cachingLibraries...), module.Within(pkg, concurrentStandard...) && !strings.Contains(path.Base(file), "detsim"):
		return withOwnGlobals
	case module.Standard(pkg), module.Within(pkg, simulator...):
		return nowhere
	}
	return everywhere
}
