package trial

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/explore/saved"
	"github.com/dst/dst/internal/sim/kernel"
)

func send[T any](t *testing.T, value *T) *T {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	got := new(T)
	require.NoError(t, json.Unmarshal(data, got))
	return got
}

func TestATrialTravelsAsItself(t *testing.T) {
	want := new(Trial{Fixed: Settings{"name": "not UTF-8: \xff"}, Leaks: true, MaxEvents: 9}.Following(saved.Case{
		Seed: 1<<64 - 1, Faults: []kernel.Fault{{Kind: "kill", Hosts: []string{"a"}}}, Keep: map[string]saved.Ranges{"put": nil},
	}))
	got := send(t, want)
	require.Equal(t, want, got)
	require.True(t, got.plan().DropOp("put", 0))
}

func TestAnOutcomeTravelsWithItsFunctions(t *testing.T) {
	colours := []string{"red", "\xff", "blue"}
	sent := &Outcome{Skip: "why", Attachments: []Attachment{
		{"good", func(w io.Writer) error { _, err := io.WriteString(w, "text"); return err }},
		{"bad", func(io.Writer) error { return errors.New("no room") }},
	}}
	sent.Digest = 7
	sent.Settings = []kernel.Setting{{Name: "colour", N: 2, Max: 2, Choices: colours}, {Name: "delay", N: 500_000, IsDuration: true}}

	got := send(t, sent)
	require.Equal(t, []any{"why", uint64(7)}, []any{got.Skip, got.Digest})
	require.Equal(t, "\xff", got.Settings[0].Format(1))
	require.Equal(t, "250us", got.Settings[1].Format(250_000))
	var text strings.Builder
	require.NoError(t, got.Attachments[0].Write(&text))
	require.Equal(t, "text", text.String())
	require.EqualError(t, got.Attachments[1].Write(io.Discard), "no room")
}
