// Package readme holds the README's examples to files that other tests run.
package readme

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/examples/internal/page"
)

func TestTheExampleIsTheTutorials(t *testing.T) {
	for _, language := range []string{"go", "text"} {
		tutorial := strings.Join(page.Blocks(t, "../../docs/tutorial.md", language), "")
		require.Contains(t, tutorial, page.Blocks(t, "../../README.md", language)[0])
	}
}

func TestTheStoreIsTheExamples(t *testing.T) {
	source, err := os.ReadFile("../stores/wal/wal_test.go")
	require.NoError(t, err)
	blocks := page.Blocks(t, "../../README.md", "go")
	adapter, _, _ := strings.Cut(blocks[len(blocks)-1], "func TestStore")
	require.Contains(t, string(source), adapter)
}
