package kernel

import (
	"fmt"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/internal/sim/module"
)

// storyPackages is how many packages of a held goroutine's stack its story names.
const storyPackages = 5

// holdStory describes a hold of the running task, as in "a goroutine of n1 is held for
// 120ms as it is about to call fdatasync at file.go:9 (in …), then kill n1 for 1s".
func holdStory(f *Fault, p *Place, executable string) string {
	who, doing := "a thread of "+executable+" on "+f.Hosts[0], p.Operation
	if executable == "" {
		frames := slices.Collect(callers().frames())
		if p.Kind == Logs {
			frames = outsideLogger(frames)
		}
		who, doing = "a goroutine of "+f.Hosts[0], doing+" "+outline(frames)
	}
	story := tellHold(who, f.For, doing)
	if f.Crash.Kind != "" {
		story += fmt.Sprintf("%s%s on %s", thenCrash, strings.ReplaceAll(f.Crash.Kind, "-", " "), f.Hosts[0])
	}
	if f.Crash.For > 0 {
		story += fmt.Sprintf(" for %v", RoundDown(f.Crash.For))
	}
	return story
}

const isHeld, aboutTo, thenCrash = " is held for ", " is about to ", ", then "

func tellHold(who string, d time.Duration, doing string) string {
	if d > 0 {
		who += fmt.Sprint(isHeld, RoundDown(d), " as it")
	}
	return who + aboutTo + doing
}

// HoldAlone describes a hold that lasted for d, without the crash that may follow it.
func (f *Fault) HoldAlone(d time.Duration) string {
	who, doing, _ := strings.Cut(f.Story, aboutTo)
	who, _, _ = strings.Cut(who, isHeld)
	doing, _, _ = strings.Cut(doing, thenCrash)
	return tellHold(who, d, doing)
}

// loggingFunction matches the usual names of the functions by which a program logs, and
// writingFunction those by which a logger passes a line on.
var (
	loggingFunction = regexp.MustCompile(`\.(?i:trace|debug|info|notice|warn|warning|error|fatal|d?panic|print|log|msg)(f|ln|w|S|Depth|Context|Attrs)?$`)
	writingFunction = regexp.MustCompile(`\.(?i:write|flush|output)\w*$`)
)

// outsideLogger drops the frames of the logger, and of any wrappers around it, so that
// the first is the line that logs.
func outsideLogger(frames []runtime.Frame) []runtime.Frame {
	const deepestLogger = 16
	start := 0
	for i, f := range frames[:max(0, min(len(frames)-1, deepestLogger))] {
		if loggingFunction.MatchString(f.Function) || i == start && (module.Library(f.Function, f.File) || writingFunction.MatchString(f.Function)) {
			start = i + 1
		}
	}
	return frames[start:]
}

// outline sums up a stack in a line. It gives the innermost position outside the standard
// library and, for each package, the function by which the calls entered it. Those
// functions show the goroutine's purpose, such as a compaction, which the innermost frames
// do not.
func outline(frames []runtime.Frame) string {
	var entries []string
	last := ""
	for _, f := range frames {
		if module.Library(f.Function, f.File) {
			continue
		}
		if pkg := module.PackageOf(f.Function); pkg != last {
			last = pkg
			if len(entries) == storyPackages {
				break
			}
			entries = append(entries, "")
		} else if strings.Contains(f.Function, ".gowrap") || strings.Contains(f.Function, ".deferwrap") {
			continue // made by the compiler
		}
		entries[len(entries)-1] = shortFunction(majorVersion.ReplaceAllString(f.Function, "."))
	}
	place := "at " + placeIn(slices.Values(frames))
	if len(entries) == 0 {
		return place
	}
	return place + " (in " + strings.Join(entries, ", from ") + ")"
}

var receiverMarks = strings.NewReplacer("(*", "", ")", "", "[...]", "", "%2e", ".")

// majorVersion ends the path of a module's root package, and is not that package's name.
var majorVersion = regexp.MustCompile(`/v\d+\.`)

func shortFunction(name string) string { return receiverMarks.Replace(path.Base(name)) }
