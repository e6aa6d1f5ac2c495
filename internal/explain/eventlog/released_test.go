package eventlog

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestVersion1OpensWhole(t *testing.T) {
	lines, err := readAll(fixture(t))
	require.NoError(t, err)
	ping, other := Header{"detsim-events", 1, "TestPing", 1<<64 - 1}, Header{"detsim-events", 1, "TestOther", 2}
	require.Equal(t, []Line{
		{1, ping, nil},
		{2, ping, &Entry{1, 0, "boot", "a", "", 1, 0, ""}},
		{3, ping, &Entry{2, 0, "step", "a", "", 1, 0, "main"}},
		{4, ping, &Entry{3, 0, "state", "a", "", 0, -7046029254386353131, "role=leader"}},
		{5, ping, &Entry{4, 1000, "send", "a", "b", 1, 17179869185, "ping"}},
		{6, ping, &Entry{4, 1000, "log", "a", "", 0, 0, "level=INFO msg=\"sent <ping>\""}},
		{7, ping, &Entry{5, 251000, "deliver", "a", "b", 1, 17179869185, "ping"}},
		{8, ping, &Entry{6, 300000, "fault", "a", "", 1, 1, "cut a from b for 1ms"}},
		{9, ping, &Entry{7, 400000, "send", "b", "a", 2, 17179869186, "pong"}},
		{10, ping, &Entry{8, 400000, "drop", "b", "a", 2, 17179869186, "link is cut"}},
		{11, ping, &Entry{9, 1300000, "fault-end", "a", "", 1, 0, "cut a from b for 1ms"}},
		{12, ping, &Entry{10, 1400000, "conn", "a", "b", 49152, 1, "dialling"}},
		{13, ping, &Entry{11, 1500000, "disk", "b", "", 518, 4, "sync log"}},
		{14, ping, &Entry{12, 1500000, "probe", "b", "", 0, 0, "ping/unanswered"}},
		{15, ping, &Entry{13, 1600000, "action", "test", "", 7, 0, "ask a"}},
		{16, ping, &Entry{14, 1700000, "down", "b", "", 0, 0, "killed"}},
		{17, ping, &Entry{14, 1700000, "failure", "", "", 0, 0, "Answered"}},
		{18, other, nil},
		{19, other, &Entry{1, 0, "boot", "test", "", 1, 0, ""}},
	}, lines)
}
