package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/sim/module"
)

// newTree makes a module of files, given as name and text in turn.
func newTree(t *testing.T, files ...string) tree {
	tr := tree{t.TempDir(), t.TempDir()}
	files = append(files, "go.mod", "module "+module.Path+"\ngo 1.26\n", "go.sum", "")
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, writeFile(filepath.Join(tr.root, files[i]), files[i+1]))
	}
	return tr
}

const library = `package p

const Limit, Ratio, Comma = 4, 0.25, ','

type Sealed interface{ seal() }
type Store interface{ Get(key string) string }
type Key struct{ Name string; hidden int }
func (Key) seal() {}

type base struct{ Size int }
func (*base) Close() {}
type File struct{ base }

type Queue[T any] struct{ items []T }
func (q *Queue[T]) Push(item T) {}

type handle struct{}
func (handle) Release() {}
func Open(name string) handle { return handle{} }
`

func TestPlantedBreaksInPackagesAreFound(t *testing.T) {
	if _, err := exec.LookPath("apidiff"); err != nil {
		require.Empty(t, os.Getenv("DETSIM_REQUIRE_APIDIFF"), "apidiff is not on PATH")
		t.Skip("needs apidiff on PATH")
	}
	baseline, err := newTree(t, "p/p.go", library, "q/q.go", "package q").declarations()
	require.NoError(t, err)

	grown := strings.Replace(library, "hidden int", "Added, other bool", 1) + "func New() {}"
	breaks, err := newTree(t, "p/p.go", grown, "q/q.go", "package q").incompatibilities(baseline)
	require.NoError(t, err)
	assert.Empty(t, breaks)

	broken := strings.NewReplacer(
		"= 4,", "= 5,", "string) string }", "string) string; Put() }", "hidden int", "hidden []int", "func (Key) seal() {}", "",
		"Size int", "Length int", "Close()", "Shut()", "Push(item T)", "Push(items ...T)", "Release()", "release()", "name string", "name []byte",
	).Replace(library)
	breaks, err = newTree(t, "p/p.go", broken).incompatibilities(baseline)
	require.NoError(t, err)
	for _, want := range []string{
		"Limit: value changed", "Store.Put: added", "old is comparable, new is not", "Key: no longer implements", "Size: removed",
		"Close: removed", "Release: removed", "Push: changed", "Open: changed", "/q: removed",
	} {
		assert.Contains(t, strings.Join(breaks, "\n"), want)
	}
}

func TestInternalTypeInAnAPIIsRefused(t *testing.T) {
	_, err := newTree(t, "internal/k/k.go", "package k; type T int",
		"p/p.go", `package p; import "`+module.Path+`/internal/k"; var V k.T`).declarations()
	require.ErrorContains(t, err, "shows a type of "+module.Path+"/internal/k")
}

const command = `package main

import ("flag"; "os")

func main() {
	if os.Args[1] == "help" {
		println("Commands:\n  sweep   runs seeds\n  merge   joins reports")
		return
	}
	os.Getenv("DETSIM_SEED")
	flags := flag.NewFlagSet("", flag.ExitOnError)
	if os.Args[1] == "sweep" {
		flags.Int("seeds", 0, "how many")
		flags.Bool("fresh", false, "a process for each")
	}
	flags.Parse(os.Args[2:])
}
`

func TestPlantedBreaksInCommandsAreFound(t *testing.T) {
	features := func(source string) []string {
		tr := newTree(t, "cmd/main.go", source)
		program, err := tr.buildTraced("tool", tr.root, "cmd", "main")
		require.NoError(t, err)
		return subcommandFeatures(program)
	}
	broken := strings.NewReplacer("merge", "join", "_SEED", "_FIRST", `"seeds"`, `"count"`, `Bool("fresh", false`, `Int("fresh", 0`).Replace(command)
	assert.ElementsMatch(t, []string{
		"- tool merge: removed", "- tool merge $DETSIM_SEED: removed", "- tool sweep $DETSIM_SEED: removed",
		"- tool sweep -seeds VALUE: removed", "- tool sweep -fresh: removed",
	}, missing(features(command), features(broken)))
}

func TestOnlyServedRoutesCount(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /kv/{key...}", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `this request takes ["session" "seq"]`, http.StatusBadRequest)
	})
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"term":1}`) })
	server := httptest.NewServer(mux)
	defer server.Close()
	for route, want := range map[string][]string{
		"PUT /kv/{key...}": {"raftkv PUT /kv/{...}", "raftkv PUT /kv/{...} ?session", "raftkv PUT /kv/{...} ?seq"},
		"GET /status":      {"raftkv GET /status", "raftkv GET /status answers term"},
		"GET /kv/{key...}": nil,
		"PUT /leader/{id}": nil,
	} {
		method, pattern, _ := strings.Cut(route, " ")
		features, err := routeFeatures(server.Listener.Addr().String(), method, pattern)
		require.NoError(t, err)
		assert.Equal(t, want, features, route)
	}
}
