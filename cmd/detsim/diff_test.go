package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDiff(t *testing.T) {
	const log = "../../internal/explain/eventlog/testdata/v1.jsonl"
	text, err := os.ReadFile(log)
	require.NoError(t, err)
	other := filepath.Join(t.TempDir(), "other.jsonl")
	require.NoError(t, os.WriteFile(other, []byte(strings.Replace(string(text), "killed", "exit", 1)), 0o600))

	var out strings.Builder
	require.NoError(t, diffLogs(&out, []string{log, log}))
	assert.Contains(t, out.String(), "The logs are the same")

	require.ErrorIs(t, diffLogs(&out, []string{"-context=0", log, other}), errLogsDiffer)
	assert.Contains(t, out.String(), "goes down: exit")

	assert.ErrorIs(t, diffLogs(&out, []string{log, other + "-missing"}), os.ErrNotExist)
	assert.ErrorContains(t, diffLogs(&out, []string{log}), "give two event logs")
	assert.ErrorContains(t, diffLogs(&out, []string{"-context=-1", log, log}), "-context must be")
}
