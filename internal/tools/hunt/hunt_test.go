package main

import (
	"go/parser"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../../.."

// threeBugs meets the known bug one-kill in the seeds that end in 3 or 5, and fails
// Durability in other ways in those that end in 4, 6, 7 or 9.
var threeBugs = variant{dir: "internal/explore/testdata/subjects", test: "TestThreeBugs", mode: plain}

func realBug(name string, c control) target {
	return system("known", threeBugs, 20*time.Millisecond, []bug{{name, c}})
}

func planted(c control, properties ...string) target {
	return target{name: "ours", variant: threeBugs, limit: 10 * time.Second, planted: true, properties: properties, bugs: []bug{{"ours", c}}}
}

func TestHunt(t *testing.T) {
	dir := t.TempDir()
	h := &hunter{progress: io.Discard, root: root, saveRoot: dir, scratch: dir, binaries: map[string]string{}}
	hunt := func(o options, chosen target) (string, error) {
		o.starts, o.workers, o.seed, o.fixed = 2, 1, stride, 20
		var out strings.Builder
		h.options, h.out = o, &out
		err := h.hunt(t.Context(), []target{chosen})
		return out.String(), err
	}
	fixed, unfixed := threeBugs.set("fixed=true"), threeBugs.set("fixed=false")
	oneKill := realBug("one-kill", fixed)
	unfixedBugs := []bug{{name: "one-kill"}}
	all := options{controls: true}

	for _, c := range []struct {
		options
		target
		prints, fails string
	}{
		{options{}, oneKill, "NOT RUN", "the control of one-kill was not run"},
		{all, oneKill, `known \| one-kill \| \d+ \| 1000003 \| [4-6] \|.*fixed=true: held for`, ""},
		{all, system("known", fixed.variant, time.Millisecond, unfixedBugs), `one-kill \| 0 \|`, "no seed met one-kill"},
		{all, realBug("one-kill", unfixed), "FAILED", "seed 1000003 of the control meets one-kill"},
		{all, realBug("other", fixed), "", `-seek names "other"`},
		{options{controls: true, shrink: "20x"}, planted(fixed, "Durability"), `ours \| Durability \| 5 \|.*held for 2 seeds.*\| 2 to 2 \|`, ""},
		{all, planted(unfixed), "FAILED", "000004 of the control fails too"},
		{all, planted(fixed, "Liveness"), "", "not by a general property"},
		{options{limit: time.Millisecond}, target{variant: fixed.variant, planted: true, bugs: []bug{{name: "survivor"}}}, "", "seed 1000000 did not meet it"},
		{options{novel: time.Millisecond}, oneKill, `(?s)of CPU time.*known: one-kill.*fails: Durability`, "by no known cause"},
		{options{saving: true, shrink: "20x", limit: time.Minute}, oneKill, "saved as", ""},
		{options{replay: true}, oneKill, "exactly as saved", ""},
		{options{replay: true, time: 1}, oneKill, "NOT DONE", ""},
	} {
		out, err := hunt(c.options, c.target)
		assert.Regexp(t, c.prints, out)
		if c.fails == "" {
			assert.NoError(t, err, out)
		} else {
			assert.ErrorContains(t, err, c.fails, out)
		}
	}

	path := h.findPath(oneKill, oneKill.bugs[0])
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, append(saved, "\nset fixed true\n"...), 0o666))
	_, err = hunt(options{replay: true}, oneKill)
	require.ErrorContains(t, err, "it now passes")
}

func TestEveryTargetExistsAndCanBeChosen(t *testing.T) {
	for _, listed := range allTargets() {
		require.DirExists(t, filepath.Join(root, listed.dir))
		chosen, err := choose(allTargets(), []string{strings.ToUpper(listed.name)})
		require.NoError(t, err)
		require.Equal(t, []target{listed}, chosen)
		files, err := applyEdits(root, listed.edits)
		assert.NoError(t, err, listed.name)
		for path, text := range files {
			_, err := parser.ParseFile(token.NewFileSet(), path, text, 0)
			assert.NoError(t, err, listed.name)
		}
	}
	_, err := choose([]target{realBug("one-kill", control{})}, []string{"one-kill", "two-kills"})
	require.ErrorContains(t, err, "any of systems, known, one-kill")
}

func TestEveryConcurrencyBugIsListed(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(root, smallBugsDir, "*.go"))
	require.NoError(t, err)
	var declared, listed []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		declared = append(declared, regexp.MustCompile(`func Test\w+`).FindAllString(string(source), -1)...)
	}
	for _, target := range concurrencyBugs() {
		listed = append(listed, "func "+target.test)
	}
	assert.ElementsMatch(t, declared, listed)
}

func TestAnEditMustMatchExactlyOnce(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "f"), []byte("a b b"), 0o666))
	for _, old := range []string{"b", "c"} {
		_, err := applyEdits(dir, []edit{{"f", old, "x"}})
		require.ErrorContains(t, err, "no longer applies")
	}
	files, err := applyEdits(dir, []edit{{"f", "a", "c"}, {"f", "c b", "d"}})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{filepath.Join(dir, "f"): "d b"}, files)
}
