package simtest

import (
	"slices"

	"github.com/dst/dst/internal/explain/report"
)

// Sometimes states a condition that must hold at least once, in at least one seed.
// If it never does, the test fails when its last seed has run. A checker uses it to
// show that it had something to check:
//
//	t.Sometimes("a read is answered", reads > 0)
//
// Calls with one name are one condition. To require that a line is reached, call
// Sometimes with false before, and with true there. It never changes a run, and
// is not judged when -seed or -replay picks a single one.
func (t *T) Sometimes(name string, holds bool) {
	if !t.kernel.CallerIsDead() {
		t.answer(report.Held, name, holds)
	}
}

// answer records one answer of this run. They are kept in a list, since in native mode a new map
// would draw on the run's randomness.
func (t *T) answer(q report.Question, name string, yes bool) {
	answers := t.outcome.Answers
	if i := slices.IndexFunc(answers, func(a report.Answer) bool { return a.Name == name && a.Question == q }); i >= 0 {
		answers[i].Yes = answers[i].Yes || yes
	} else {
		t.outcome.Answers = append(answers, report.Answer{Question: q, Name: name, Yes: yes})
	}
}

// gatherEvidence completes the answers of a run that has ended.
func (t *T) gatherEvidence() {
	o := t.outcome
	for _, h := range t.hosts {
		o.Answers = append(o.Answers, report.Answer{Question: report.HostRan, Name: h.Name(), Yes: h.host.HadItsTurn()})
	}
	if o.Failure != nil || o.Skipped {
		// The run was cut short, so what it lacks proves nothing.
		o.Answers = slices.DeleteFunc(o.Answers, func(a report.Answer) bool { return !a.Yes })
	}
}
