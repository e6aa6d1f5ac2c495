package storetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dst/dst/detsim/simtest"
)

// Failures are grouped into causes by the first line of their message, numbers and quoted
// text aside. So that line tells the mechanism in words: what struck, and what kind of write
// or call suffered. What differs between two cases of one bug goes on the later lines.

// ending is how a session ended. A greater one can do more harm.
type ending int

const (
	aClose ending = iota
	anExit
	aReboot
	aKill
	aPowerLoss
)

func (e ending) String() string {
	return [...]string{"a clean close", "an exit", "a reboot", "a kill", "power loss"}[e]
}

// past is what has happened to the engine so far.
type past struct {
	endings []ending
	// verified is how many sessions had ended when all was last read and found right.
	verified int

	diskErrors  int
	first, last diskError
	// several says that the errors have struck more than one kind of call.
	several bool
	// A reboot has emptied the cache since so many of the failed syncs.
	failedSyncs, forgottenSyncs int
}

type diskError struct {
	simtest.DiskCall
	at time.Duration
}

// kind is the same for the errors that one bug is likely to need.
func (e diskError) kind() string {
	return strings.Replace(e.Verb, "append", "write", 1) + " of " + kindOfFile(e.File)
}

func (e diskError) String() string {
	return fmt.Sprintf("%s in the %s of %s at %v", e.Fault, e.Verb, e.File, e.at)
}

func (p *past) noteDiskError(e diskError) {
	if p.diskErrors == 0 {
		p.first = e
	}
	p.last, p.several = e, p.several || e.kind() != p.first.kind()
	p.diskErrors++
	if e.Fault == syncError {
		p.failedSyncs++
	}
}

func (p *past) struck() bool {
	return p.diskErrors > 0 || slices.ContainsFunc(p.endings, func(e ending) bool { return e >= aKill })
}

// worstSince is the worst of the endings that followed so many. The latest always counts.
func (p *past) worstSince(endings int) ending {
	if len(p.endings) == 0 {
		return aClose
	}
	return slices.Max(p.endings[min(endings, len(p.endings)-1):])
}

// context begins a message about something that was right when so many sessions had ended.
func (p *past) context(endings int) string {
	var events []string
	if p.several {
		events = append(events, "several disk errors")
	} else if p.diskErrors > 0 {
		events = append(events, "a failed "+p.first.kind())
	}
	if worst := p.worstSince(endings); len(p.endings) > 0 && p.diskErrors == 0 || worst >= aKill {
		events = append(events, worst.String())
	}
	if events == nil {
		return ""
	}
	return "after " + strings.Join(events, " and ") + ", "
}

// details ends a message.
func (p *past) details() string {
	var text string
	if p.diskErrors == 1 {
		text = fmt.Sprintf("\nthe disk error was %v", p.first)
	} else if p.diskErrors > 1 {
		text = fmt.Sprintf("\nthe first of %d disk errors was %v, and the last %v", p.diskErrors, p.first, p.last)
	}
	if n := len(p.endings); n > 0 {
		text += fmt.Sprintf("\nthe last of %d earlier sessions ended with %v", n, p.endings[n-1])
	}
	return text
}

// kindOfFile drops the directories from a name, and puts a star for each number,
// which may be hexadecimal.
func kindOfFile(name string) string {
	name = name[strings.LastIndexByte(name, '/')+1:]
	if name == dataDir[1:] {
		return "the directory"
	}
	var kind []byte
	for name != "" {
		rest := strings.TrimLeft(name, "0123456789abcdef")
		hex := name[:len(name)-len(rest)]
		switch digit := strings.IndexAny(hex, "0123456789"); {
		case hex == "":
			kind, rest = append(kind, name[0]), name[1:]
		case digit < 0:
			kind = append(kind, hex...)
		case len(hex) < 8:
			kind = append(append(kind, hex[:digit]...), '*')
		default:
			kind = append(kind, '*')
		}
		name = rest
	}
	if string(kind) == "*" {
		return "a numbered file"
	}
	return string(kind)
}
