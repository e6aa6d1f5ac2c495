package story

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/sim/kernel"
)

const (
	// maxCrashes bounds the crashes of which a story tells what they interrupted.
	maxCrashes = 3
	// maxChanges bounds the files and renames in the line about one crash.
	maxChanges = 5
	// pause is how long a host must leave its disk alone for one change to have ended.
	pause = 50 * time.Millisecond
)

// life is a boot that has ended. Its boot is the zero Event if that was not recorded.
type life struct{ boot, down Event }

func (l life) includes(e Event) bool { return l.boot.Number < e.Number && e.Number < l.down.Number }

// crash is a life that was ended from outside, with no warning.
type crash = life

// ended lists the boots that were over by some time, in the order of their ends.
func (c *Collector) ended(by time.Duration) (all []life) {
	boots := map[kernel.HostID]Event{}
	for _, e := range c.lives {
		if e.Kind == kernel.KindBoot {
			boots[e.Host] = e
		} else if e.Time <= by {
			all = append(all, life{boots[e.Host], e})
		}
	}
	return all
}

func (c *Collector) crashes(by time.Duration) []crash {
	return slices.DeleteFunc(c.ended(by), func(l life) bool {
		return strings.HasPrefix(l.down.Text, "exit") || strings.HasPrefix(l.down.Text, "stopped")
	})
}

// tellingCrashes are the last few that interrupted something. A host that has not served
// since a crash has nothing to lose in later ones, however many there are.
func (c *Collector) tellingCrashes(decided time.Duration) []crash {
	failedSince := map[kernel.HostID]int{}
	for _, l := range c.ended(decided) {
		_, failing := failedSince[l.down.Host]
		switch {
		case l.failed() && !failing:
			failedSince[l.down.Host] = l.down.Number
		case !l.failed() && l.down.Time-l.boot.Time > soon:
			delete(failedSince, l.down.Host)
		}
	}
	return last(slices.DeleteFunc(c.crashes(decided), func(l crash) bool {
		since, failing := failedSince[l.down.Host]
		return failing && l.down.Number > since
	}), maxCrashes)
}

// interruptedLines tells what each host last did to its files before it crashed.
func (c *Collector) interruptedLines(crashes []crash) (lines []Line) {
	for _, l := range crashes {
		burst := c.deedsOf(l.down.Host, kernel.KindDisk, l.boot, l.down)
		for i := len(burst) - 1; i > 0; i-- {
			if burst[i].Time-burst[i-1].Time > pause && !strings.HasPrefix(burst[i].Text, "synced ") {
				burst = burst[i:]
				break
			}
		}
		if changes := last(changesOf(burst), maxChanges); len(changes) > 0 {
			line := changeLine(changes)
			lines = append(slices.DeleteFunc(lines, func(l Line) bool { return l.Text == line.Text }), line)
		}
	}
	return lines
}

// change is what a host did to one file with nothing between, or one rename.
type change struct {
	verbs, files []string
	events       []Event
}

// changesOf reads the texts of a disk's events, which are a verb and then its files.
func changesOf(events []Event) (all []*change) {
	for _, e := range events {
		verb, object, _ := strings.Cut(e.Text, " ")
		object, _, _ = strings.Cut(object, ": ")
		files := strings.SplitN(object, " to ", 2)
		switch verb {
		case "rename":
		case "create", "write", "truncate", "remove", "link", "sync", "synced":
			files = files[:1]
		default:
			continue
		}
		if len(all) == 0 || !slices.Equal(all[len(all)-1].files, files) {
			all = append(all, &change{files: files})
		}
		all[len(all)-1].add(verb, e)
	}
	return all
}

const unfinishedSync = "begins to sync"

// add keeps the last use of each verb, so that a log's many appends read as one.
func (c *change) add(verb string, e Event) {
	told := verb + "s"
	switch verb {
	case "sync":
		told = unfinishedSync
	case "synced":
		told = "syncs"
	}
	for i := len(c.verbs) - 1; i >= 0; i-- {
		if c.verbs[i] == told || c.verbs[i] == unfinishedSync && verb == "synced" {
			c.verbs, c.events = slices.Delete(c.verbs, i, i+1), slices.Delete(c.events, i, i+1)
		}
	}
	c.verbs, c.events = append(c.verbs, told), append(c.events, e)
}

// commonDirectory holds all the files, or is one of them that was synced.
func commonDirectory(changes []*change) string {
	var files []string
	for _, c := range changes {
		files = append(files, c.files...)
	}
	dir := path.Dir(slices.MaxFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") }))
	for dir != "." && dir != "/" && slices.ContainsFunc(files, func(file string) bool { return !strings.HasPrefix(file+"/", dir+"/") }) {
		dir = path.Dir(dir)
	}
	return dir
}

func changeLine(changes []*change) Line {
	dir := commonDirectory(changes)
	var parts []string
	var events []Event
	for _, c := range changes {
		var names []string
		for _, file := range c.files {
			if file == dir || file == "/" && dir == "." {
				file = "the directory"
			}
			names = append(names, strings.TrimPrefix(file, dir+"/"))
		}
		parts, events = append(parts, strings.Join(c.verbs, ", then ")+" "+strings.Join(names, " to ")), append(events, c.events...)
	}
	slices.Reverse(events)
	where := ""
	if dir != "." && dir != "/" {
		where = ", in " + dir
	}
	return lineOf(Deed, fmt.Sprintf("the last that %s does on disk before it crashes%s: %s", events[0].HostName, where, strings.Join(parts, "; ")), events...)
}
