package main

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryMutantStillApplies(t *testing.T) {
	seen := map[string]bool{}
	for _, m := range mutants {
		assert.False(t, seen[m.name], "%s is listed twice", m.name)
		seen[m.name] = true
		files, err := m.apply("../../..")
		assert.NoError(t, err, m.name)
		for path, text := range files {
			_, err := parser.ParseFile(token.NewFileSet(), path, text, 0)
			assert.NoError(t, err, m.name)
		}
	}
}

func TestAnEditMustMatchExactlyOnce(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "f"), []byte("a b b"), 0o666))
	for _, old := range []string{"b", "c"} {
		_, err := (&mutant{edits: []edit{{"f", old, "x"}}}).apply(root)
		require.ErrorContains(t, err, "no longer applies")
	}
	files, err := (&mutant{edits: []edit{{"f", "a", "c"}, {"f", "c b", "d"}}}).apply(root)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{filepath.Join(root, "f"): "d b"}, files)
}

func TestOnlyAGeneralPropertyIsACatch(t *testing.T) {
	property, err := propertyIn("x_test.go:9: detsim: seed 7 fails Election Safety at 1.250s (event 90)")
	require.NoError(t, err)
	assert.Equal(t, "Election Safety", property)
	for _, output := range []string{
		"detsim: seed 7 fails Panic at 1.250s (event 90)",
		"detsim: seed 7 fails Storage Contract at 1.250s (event 90)",
		"fatal error: out of memory",
	} {
		_, err := propertyIn(output)
		assert.ErrorContains(t, err, output)
	}
}

func TestChoosingMutants(t *testing.T) {
	chosen, err := choose([]string{"Stale-Vote"}, false)
	require.NoError(t, err)
	require.Len(t, chosen, 1)
	assert.Equal(t, "stale-vote", chosen[0].name)

	_, err = choose([]string{"stale"}, false)
	require.ErrorContains(t, err, "stale-vote")

	quick, err := choose(nil, true)
	require.NoError(t, err)
	assert.NotEmpty(t, quick)
	assert.Less(t, len(quick), len(mutants))
}
