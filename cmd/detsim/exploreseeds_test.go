package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/detsim/simtest"
	"github.com/dst/dst/internal/build/golist"
	"github.com/dst/dst/internal/explore/existing"
)

func TestExploreSpendsSeedsWhereRunsDiffer(t *testing.T) {
	simtest.RequireNative(t)
	source, err := os.ReadFile("testdata/variety_test.go.txt")
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module variety\n\ngo 1.26\n"), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "variety_test.go"), source, 0o644))
	t.Setenv("TMPDIR", t.TempDir()) // Failures are saved there.
	explore := func(args ...string) string {
		args = append([]string{"run", ".", "explore", "-C", dir, "-workers=1", "-shrink=0"}, args...)
		out, _ := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
		return string(out)
	}

	// Each TestFixed gets one seed, and each of the other 13 tests gets all 10.
	out := explore("-seeds=10")
	assert.Contains(t, out, "15 tests, 132 seeds: 14 passed, 1 failed")
	assert.Regexp(t, `\n    Assertion at variety_test.go:\d+: .*: refused after`, out)
	assert.Regexp(t, `\n    Assertion at variety_test.go:\d+: .*: timed out after`, out)
	assert.Equal(t, 2, strings.Count(out, " fails Assertion at"), out)

	// The binary that was kept must not outlive an edit.
	source = bytes.Replace(source, []byte("TestFixedEmpty(*testing.T) {}"), []byte(`TestFixedEmpty(t *testing.T) { t.Fatal("edited") }`), 1)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "variety_test.go"), source, 0o644))
	out = explore("-run=FixedEmpty|SeededGoroutine")
	assert.Contains(t, out, "edited")
	assert.Regexp(t, `2 tests, (10[2-9]|1[1-9]\d|[2-5]\d\d) seeds: 1 passed, 1 failed`, out)
}

func TestConsolePrintsAboveItsProgress(t *testing.T) {
	var screen strings.Builder
	c := &console{out: &screen, width: func() int { return 6 }}
	c.show("1s: TestA")
	_, _ = c.Write([]byte("half a"))
	c.show("2s")
	_, _ = c.Write([]byte(" line\n"))
	c.show("3s")
	c.show("")
	assert.Equal(t, "1s: T"+eraseLine+"half a line\n3s"+eraseLine, screen.String())
}

func TestNewsIsReadInWholeLines(t *testing.T) {
	file := bytes.NewBufferString(`{"Test":"A"}` + "\n" + `{"Test":`)
	feed := newsFeed{file: bufio.NewReader(file)}
	assert.Equal(t, []existing.News{{Test: "A"}}, feed.read())
	file.WriteString(`"B"}` + "\n")
	assert.Equal(t, []existing.News{{Test: "B"}}, feed.read())
}

func TestBinariesWithOneNameAreNotKept(t *testing.T) {
	for other, want := range map[string]bool{"m/b": true, "m/b/a": false, "n/a/v2": false} {
		listed := []golist.Package{{ImportPath: "m/a", XTestGoFiles: []string{"a_test.go"}}, {ImportPath: other}}
		assert.Equal(t, want, fitOneDirectory(listed), other)
	}
}

func TestStampFollowsEdits(t *testing.T) {
	library := []golist.Package{{Dir: t.TempDir(), GoFiles: []string{"a.go"}}}
	file := filepath.Join(library[0].Dir, "a.go")
	require.NoError(t, os.WriteFile(file, []byte("package a"), 0o644))
	before := stampOf(library)
	assert.Equal(t, before, stampOf(library))
	require.NoError(t, os.WriteFile(file, []byte(`package a; import "b"`), 0o644))
	assert.NotEqual(t, before, stampOf(library))
}
