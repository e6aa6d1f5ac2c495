// Package story picks, from all the events of a run, the few that tell how it came
// to fail: the faults and what they interrupted, what the disks lost, the log lines that
// matter, the operations that are to blame, and the violation. It needs no annotation in
// the system.
package story

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/explain/eventlog"
	"github.com/dst/dst/internal/sim/kernel"
	"github.com/dst/dst/internal/sim/simdisk"
	"github.com/dst/dst/internal/sim/world"
)

// Kind says what a line tells of.
type Kind string

// The kinds of line.
const (
	Fault     Kind = "fault"
	Damage    Kind = "damage"
	Exit      Kind = "exit"
	Log       Kind = "log"
	Operation Kind = "operation"
	Request   Kind = "request"
	Deed      Kind = "deed"   // anything else that a host did
	Task      Kind = "task"   // where a goroutine stood
	Action    Kind = "action" // of a driver that has no hosts, and so no time
	Remark    Kind = "remark"
	Fold      Kind = "fold" // stands for lines that are left out
	Violation Kind = "violation"
)

// Event is a record, with how many came before it. That tells apart log lines, which
// have no Seq of their own.
type Event struct {
	kernel.Record
	Number int
	// Task is the one that caused it, or zero.
	Task int64
}

// Line is one step of a story.
type Line struct {
	Kind Kind
	Time time.Duration
	Text string
	// Label is what a Task line says, without the name of its goroutine.
	Label string
	// Events are those that it tells of, the chief one first. There may be none. A violation
	// has one only if an operation showed it before the check did.
	Events []Event
}

// When is the line's time, as the start of the time that the timeline shows.
func (l Line) When() string {
	if l.Kind == Action {
		return ""
	}
	return seconds(l.Time)
}

func (l Line) String() string { return strings.TrimSpace(l.When() + " " + eventlog.Printable(l.Text)) }

func seconds(t time.Duration) string {
	return fmt.Sprintf("%.3fs", t.Truncate(time.Millisecond).Seconds())
}

func lineOf(kind Kind, text string, events ...Event) Line {
	return Line{Kind: kind, Time: events[0].Time, Text: text, Events: events}
}

const (
	// maxLeaders bounds the changes of leader that are told.
	maxLeaders = 4
	// maxKept bounds each list of events that a Collector keeps.
	maxKept = 100_000
)

// Collector keeps what a story may need of a run, in bounded memory. The zero value
// is ready. Given no events, it tells what a result alone can.
type Collector struct {
	// Controls are runs with the same faults that passed.
	Controls []Control

	seen int
	activity
	faults, sites, damage, refusals, lives, logs, actions []Event
	operations                                            operations
	remarks                                               []Line
}

// Record is for [kernel.Config].Record.
func (c *Collector) Record(r kernel.Record) {
	e := Event{r, c.seen, TaskOf(r, c.step.Record)}
	c.seen++
	switch {
	case r.Fault != nil:
		c.faults = keep(c.faults, e)
	case r.Kind == kernel.KindFault:
		c.sites = keep(c.sites, e)
	case r.Damage:
		c.damage = keep(c.damage, e)
	case r.Kind == kernel.KindDisk && r.A == simdisk.Weakness:
		c.noteWeakness(r)
	case r.Kind == kernel.KindDisk && r.A == simdisk.Refusal:
		c.refusals = keep(c.refusals, e)
	case r.Kind == kernel.KindBoot, r.Kind == kernel.KindDown:
		c.lives = keep(c.lives, e)
	case r.Kind == kernel.KindLog && r.Text != world.FaultsStop:
		if len(e.Text) > maxLogLine {
			e.Text = strings.Clone(e.Text[:maxLogLine])
		}
		c.logs = keep(c.logs, e)
	case r.Kind == kernel.KindAction && len(c.actions) <= maxActions:
		c.actions = append(c.actions, e)
		c.recordActivity(e)
	default:
		c.recordActivity(e)
		c.operations.record(e)
	}
}

// keep forgets the older half of a full list.
func keep[T any](list []T, item T) []T {
	if len(list) == maxKept {
		list = slices.Delete(list, 0, maxKept/2)
	}
	return append(list, item)
}

// Remark adds a line that no event holds, such as how likely the failure had become.
func (c *Collector) Remark(at time.Duration, text string) {
	c.remarks = append(c.remarks, Line{Kind: Remark, Time: at, Text: text})
}

// Tell returns the story of the run, in order of time.
func (c *Collector) Tell(r *kernel.Result) []Line {
	// Whatever follows the operation that showed the failure had no part in it.
	decided, decisive := r.Time, c.operations.decisive(r.Failure)
	if len(decisive) > 0 {
		decided = decisive[0].Time
	}
	faults, errors := c.faultLines(r, decided)
	causes := slices.Concat(c.damageLines(decided), c.exitLines(decided), c.operations.lines(c.logs))
	var circumstances []Line
	var served *servedSpan
	if r.Failure != nil {
		crashes := c.tellingCrashes(decided)
		circumstances, served = c.requestLines(r, crashes, errors, decided)
		circumstances = slices.Concat(circumstances, c.logLines(r, slices.Concat(causes, circumstances), decided),
			c.interruptedLines(crashes), c.leaderLines(decided), c.taskLines(r.Failure))
		if len(r.Hosts) > 1 {
			circumstances = append(circumstances, c.actionLines(r, crashes, errors, decided)...)
		}
	}
	lines := slices.Concat(faults, foldTimed(c.timedFaults(r), decided, served), errors, causes, c.remarks, circumstances)
	if len(decisive) > 0 {
		lines = slices.DeleteFunc(lines, func(l Line) bool { return l.Time > decided })
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.rank(), b.rank())) })
	if len(r.Hosts) == 1 {
		lines = append(lines, c.allActionLines()...)
	}
	if f := r.Failure; f != nil {
		summary, _, _ := strings.Cut(strings.TrimSpace(f.Message), "\n")
		lines = append(lines, Line{Kind: Violation, Time: f.Time, Text: f.Property + " fails: " + summary, Events: decisive})
	}
	return lines
}

// rank orders the lines of one instant.
func (l Line) rank() int {
	switch {
	case l.Kind == Remark:
		return math.MaxInt
	case len(l.Events) == 0:
		return -1
	}
	return l.Events[0].Number
}

var leading = regexp.MustCompile(`(?i)=(leader|primary|master|head)$`)

// leaderLines tells who led last, if the system has annotated that.
func (c *Collector) leaderLines(decided time.Duration) (lines []Line) {
	for _, e := range c.deeds {
		if e.Kind == kernel.KindState && e.Time <= decided && leading.MatchString(e.Text) {
			lines = append(lines, lineOf(Deed, e.HostName+" becomes "+leading.FindStringSubmatch(e.Text)[1], e))
		}
	}
	return last(lines, maxLeaders)
}

// last returns at most n items, from the end.
func last[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func inOrder(events []Event) []Event {
	return slices.SortedFunc(slices.Values(events), func(a, b Event) int { return a.Number - b.Number })
}
