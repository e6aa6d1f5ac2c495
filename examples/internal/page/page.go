// Package page holds the documentation to the code and output that it shows.
package page

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Read returns a file's text, with Unix line endings.
func Read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// Blocks returns a Markdown file's code blocks in one language, of which there
// must be some.
func Blocks(t *testing.T, path, language string) []string {
	t.Helper()
	var blocks []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(Read(t, path), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks, "%s has no %s block", path, language)
	return blocks
}

// Without returns a file's text as it was before the diff, which fixed a bug in it.
func Without(t *testing.T, file, diff string) string {
	t.Helper()
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	fixed := Read(t, file)
	require.Contains(t, fixed, after)
	return strings.Replace(fixed, after, before, 1)
}

// BuildWithout returns the go command's flag that builds with that text.
func BuildWithout(t *testing.T, file, diff string) string {
	t.Helper()
	dir := t.TempDir()
	source, overlay := filepath.Join(dir, filepath.Base(file)), filepath.Join(dir, "overlay.json")
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {file: source}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(source, []byte(Without(t, file, diff)), 0o666))
	require.NoError(t, os.WriteFile(overlay, replace, 0o666))
	return "-overlay=" + overlay
}

// Fails runs the go command, which must fail, and returns its output.
func Fails(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Env = append(os.Environ(), "DETSIM_SEED=", "DETSIM_SEEDS=", "TMPDIR="+t.TempDir())
	out, err := cmd.CombinedOutput()
	require.Error(t, err, "%s", out)
	return string(out)
}

// Numbers and absolute paths differ between builds and machines.
var (
	quantity = regexp.MustCompile(`\d+(\.\d+)?([mµu]?s\b)?`)
	path     = regexp.MustCompile(`([ =])/\S+`)
)

func shape(line string) string {
	line = path.ReplaceAllString(quantity.ReplaceAllString(line, "0"), "$1/")
	return strings.Join(strings.Fields(line), " ")
}

// RequireAbridged checks that output has the lines shown, in that order, but for
// their numbers and paths. A line of "…" stands for lines left out.
func RequireAbridged(t *testing.T, shown, output string) {
	t.Helper()
	rest := strings.Split(output, "\n")
	for line := range strings.Lines(shown) {
		want := shape(line)
		if want == "" || want == "…" {
			continue
		}
		for len(rest) > 0 && !strings.HasSuffix(shape(rest[0]), want) {
			rest = rest[1:]
		}
		require.NotEmpty(t, rest, "the page shows\n%sbut the output is\n%s", line, output)
		rest = rest[1:]
	}
}
