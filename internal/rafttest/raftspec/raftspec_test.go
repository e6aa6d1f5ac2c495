package raftspec_test

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dst/dst/internal/rafttest/raftspec"
)

// fixture is a released trace, which every later release must read and accept.
func fixture(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/stale-rejoin.v1.jsonl")
	require.NoError(t, err)
	return string(data)
}

func read(t *testing.T, text string) *raftspec.Trace {
	t.Helper()
	trace, _, err := raftspec.ReadTrace(strings.NewReader(text))
	require.NoError(t, err)
	return trace
}

func TestFixtureIsAcceptedAndWrittenBack(t *testing.T) {
	trace := read(t, fixture(t))
	allowed, err := raftspec.Check(trace)
	require.NoError(t, err)
	assert.Len(t, trace.Actions, allowed)

	var written bytes.Buffer
	require.NoError(t, trace.Write(&written))
	assert.Equal(t, fixture(t), written.String())
}

func TestReadsWhatEditorsSave(t *testing.T) {
	saved := "\ufeff\r\n" + strings.TrimSpace(strings.ReplaceAll(fixture(t), "\n", " \r\n\r\n"))
	trace, lineOf, err := raftspec.ReadTrace(strings.NewReader(saved))
	require.NoError(t, err)
	assert.Equal(t, read(t, fixture(t)), trace)
	assert.Equal(t, []int{4, 6}, lineOf[:2])
}

const header = `{"format":"detsim-raft-trace","version":1,"Server":["a","b","c"]}` + "\n"

func TestRefusesMalformedTraces(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "no actions",
		header:                                   "no actions",
		`{"seq":1}`:                              "line 1: not the header of a Raft trace",
		strings.Replace(header, ":1", ":2", 1):   "version 2",
		strings.Replace(header, `"b"`, `"a"`, 1): "distinct names",
		header + `{"action":"Timeout","server":"a"}`: `line 2: json: unknown field "server"`,
		header + `{"action":"Timeout"} {}`:           "line 2: more than one action",
		header + `{"action":"Time`:                   "line 2: unexpected EOF",
	} {
		_, _, err := raftspec.ReadTrace(strings.NewReader(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestDisabledActions(t *testing.T) {
	const timeout = `{"action":"Timeout","i":"a"}` + "\n"
	const ask = `{"action":"RequestVote","i":"a","j":"a","sends":` +
		`{"mtype":"RequestVoteRequest","msource":"a","mdest":"a","mterm":2}}` + "\n"
	const vote = timeout + ask + `{"action":"Receive","m":1,"sends":` +
		`{"mtype":"RequestVoteResponse","msource":"a","mdest":"a","mterm":2,"mvoteGranted":true}}` + "\n"
	const counted = `{"action":"Receive","m":2}` + "\n"
	for actions, want := range map[string]string{
		`{"action":"Snapshot","i":"a"}`:              "no such action",
		`{"action":"Timeout","i":"z"}`:               "no such server",
		`{"action":"ClientRequest","i":"a"}`:         "a is a Follower, not a Leader",
		`{"action":"AdvanceCommitIndex","i":"a"}`:    "a is a Follower, not a Leader",
		`{"action":"AppendEntries","i":"a","j":"b"}`: "a is a Follower, not a Leader",
		`{"action":"RequestVote","i":"a","j":"b"}`:   "a is a Follower, not a Candidate",
		vote + counted + counted:                     "not in the bag",
		vote + counted + ask:                         "a has already answered",
		vote + `{"action":"DuplicateMessage","m":2}` + "\n" + counted + counted +
			`{"action":"BecomeLeader","i":"a"}`: "the votes of only 1 of 3 servers",
	} {
		trace := read(t, header+actions)
		allowed, err := raftspec.Check(trace)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, len(trace.Actions)-1, allowed, want)
	}
}

// Only logged fields are checked, so each one that is logged must be.
func TestEveryNumberIsChecked(t *testing.T) {
	lines := strings.SplitAfter(fixture(t), "\n")
	original := read(t, fixture(t))
	number := regexp.MustCompile(`"(\w+)":(\d+)`)
	checked := map[string]bool{}
	for n, line := range lines[1:] {
		for _, at := range number.FindAllStringSubmatchIndex(line, -1) {
			field := line[at[2]:at[3]]
			if field == "step" || field == "m" { // a label, and a choice
				continue
			}
			value, err := strconv.Atoi(line[at[4]:at[5]])
			require.NoError(t, err)
			edited := raftspec.Trace{Servers: original.Servers, Actions: slices.Clone(original.Actions)}
			edited.Actions[n] = read(t, lines[0]+line[:at[4]]+strconv.Itoa(value+1)+line[at[5]:]).Actions[0]
			allowed, _ := raftspec.Check(&edited)
			require.Equal(t, n, allowed, "with %s raised in %s", field, line)
			checked[field] = true
		}
	}
	assert.Len(t, checked, 11, "%v", checked)
}

func FuzzReadAndCheck(f *testing.F) {
	f.Add(strings.Join(strings.SplitAfter(fixture(f), "\n")[:18], "")) // an election, and the first append
	f.Add(header + `{"action":"Restart","i":"a","after":{"i":"a","logTail":[{}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		trace, lineOf, err := raftspec.ReadTrace(strings.NewReader(text))
		if err != nil {
			return
		}
		assert.Len(t, lineOf, len(trace.Actions))
		allowed, err := raftspec.Check(trace)
		assert.Equal(t, err == nil, allowed == len(trace.Actions))
	})
}
