// Package readme holds the README's example to the tutorial's, which has tests that run it.
package readme

import (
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
