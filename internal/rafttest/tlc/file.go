package tlc

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/dst/dst/internal/rafttest/raftspec"
)

// CheckFile returns the number of actions in the trace at path if TLC accepts
// them all, and otherwise an error that names the rejected step. TLC cannot say
// why it found no next state, so the reason comes from the Go model.
func (t Tools) CheckFile(ctx context.Context, path string) (actions int, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	trace, lineOf, err := raftspec.ReadTrace(bytes.NewReader(data))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	accepted, err := t.Check(ctx, trace)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	allowed, reason := raftspec.Check(trace)
	if allowed != accepted {
		return 0, fmt.Errorf("%s: TLC accepted %d of the %d actions, but the Go model accepts %d; "+
			"if %s is the unmodified specification, this is a bug in detsim",
			path, accepted, len(trace.Actions), allowed, t.Spec)
	}
	if reason == nil {
		return accepted, nil
	}
	rejected := &trace.Actions[accepted]
	return 0, fmt.Errorf("%s:%d: TLC rejected step %d at %v, after accepting %d actions; the Go model agrees: %w",
		path, lineOf[accepted], rejected.Step, rejected, accepted, reason)
}
