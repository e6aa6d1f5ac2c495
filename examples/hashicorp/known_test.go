package hashicorp_test

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dst/dst/detsim/simtest"
)

// A failure's message ends with a line on each member.
var memberLine = regexp.MustCompile(`(?m)^(n\d) was last (\w+) of voters \[(.*?)\] with commit index (\d+) .*?ends at entry (\d+) of term (\d+), and its snapshot at entry (\d+)`)

// A member is what such a line says, with the last warning that it has logged.
type member struct {
	name, state, warning                  string
	voters                                []string
	commit, lastIndex, lastTerm, snapshot int
}

func anyMember(f *simtest.Failure, matches func(member) bool) bool {
	return slices.ContainsFunc(memberLine.FindAllStringSubmatch(f.Message, -1), func(line []string) bool {
		m := member{
			name: line[1], state: line[2], voters: strings.Fields(line[3]),
			commit: number(line[4]), lastIndex: number(line[5]), lastTerm: number(line[6]), snapshot: number(line[7]),
		}
		for _, logged := range f.Output(m.name) {
			if strings.Contains(logged, "[WARN]") && !routine.MatchString(logged) {
				m.warning = logged
			}
		}
		return matches(m)
	})
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (m member) hasVoter(other member) bool { return slices.Contains(m.voters, other.name) }

var (
	// These warnings recur, and would hide the one that matters.
	routine      = regexp.MustCompile(`Election timeout reached|found temporary snapshot`)
	notAVoter    = regexp.MustCompile(`rejecting (pre-)?vote request since node is not (in configuration|a voter)`)
	missingEntry = regexp.MustCompile(`failed to get (?:previous log|log entry): \S*index=(\d+)`)
	ownSnapshot  = regexp.MustCompile(`(?s)Installed remote snapshot.*snapshot complete up to: index=(\d+)`)
	emptiedLog   = regexp.MustCompile(`last-index=(\d+) last-term.*\n(?:.*\n)??.*removing all old logs.*\n(?:.*\n)??.*compacting logs: from=\d+ to=(\d+)`)
)

// knownBugs are those of v1.7.3. The README has an account of each.
var knownBugs = []simtest.Option{
	// The member holds a vote that was never asked for, or has granted one as a repeat.
	simtest.Known("hashicorp-661", func(f *simtest.Failure) bool {
		repeat := `duplicate requestVote for same term: term=` + f.Find(`voted in term (\d+) .* behind its own`) + `$`
		return f.Is("Voting") && (f.Says(`which has not asked for it`) || f.Logged(repeat, f.Host))
	}),
	// A heartbeat made a member that the failure blames write a term that the failure names.
	simtest.Known("hashicorp-695", func(f *simtest.Failure) bool {
		twoLeaders := f.Is("Election Safety") || f.Is("Log Matching") && f.Says("must name one entry")
		culprits, terms := f.Host+"|"+f.Find(`but (n\d)`), f.Find(`term (\d+)`)+"|"+cmp.Or(f.Find(`back to (\d+)`), "none")
		return (twoLeaders || f.Is("Monotonic Term")) && f.Says(`(?m)^(`+culprits+`) was last .* wrote terms .*\b(`+terms+`)\b`)
	}),
	simtest.Known("hashicorp-696", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && f.Says("leadership transfer in progress")
	}),
	simtest.Known("hashicorp-503", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && f.Says("was last Leader .*it has waited for its disk")
	}),
	simtest.Known("hashicorp-697", func(f *simtest.Failure) bool {
		return f.Is("Log Matching") && f.Says("beside a snapshot of another history") && !f.Says(f.Host+" was last starting") && !f.Logged("failed to reset logs", f.Host)
	}),
	// The leader has a pipeline open to a member, and yet that has stayed behind.
	simtest.Known("hashicorp-612", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && !f.Says("waited for its disk") && anyMember(f, func(leader member) bool {
			return leader.state == "Leader" && anyMember(f, func(m member) bool {
				lines := regexp.MustCompile(`.*pipelin.*`+m.name+`.*`).FindAllString(strings.Join(f.Output(leader.name), "\n"), -1)
				return m.lastIndex < leader.lastIndex && len(lines) > 0 && strings.Contains(lines[len(lines)-1], "pipelining replication")
			})
		})
	}),
	simtest.Known("hashicorp-205", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && anyMember(f, func(m member) bool {
			index := missingEntry.FindStringSubmatch(m.warning)
			return index != nil && number(index[1]) <= m.snapshot
		})
	}),
	// The voter has finished a snapshot of its own after it had installed a later one.
	simtest.Known("hashicorp-248", func(f *simtest.Failure) bool {
		own := ownSnapshot.FindStringSubmatch(strings.Join(f.Output(f.Host), "\n"))
		return f.Is("Voting") && own != nil && anyMember(f, func(m member) bool { return m.name == f.Host && number(own[1]) < m.snapshot })
	}),
	simtest.Known("log-emptied", func(f *simtest.Failure) bool {
		lacking := f.Is("Log Matching") && f.Says("leaves a hole") || f.Is("Leader Completeness") || f.Is("Panic") && f.Says("^log not found")
		return lacking && slices.ContainsFunc(emptiedLog.FindAllStringSubmatch(strings.Join(f.Output(f.Host), "\n"), -1), func(m []string) bool {
			return number(m[2]) > number(m[1])
		})
	}),
	simtest.Known("candidate-keeps-leader", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && anyMember(f, func(m member) bool {
			return m.state == "Candidate" && strings.Contains(m.warning, "since we have a leader")
		})
	}),
	// A candidate is refused as no voter by a member whose vote it counts, and whose log is
	// not ahead of its own. It is right to refuse others.
	simtest.Known("vote-refused", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && anyMember(f, func(voter member) bool {
			return notAVoter.MatchString(voter.warning) && anyMember(f, func(c member) bool {
				upToDate := cmp.Or(c.lastTerm-voter.lastTerm, c.lastIndex-voter.lastIndex) >= 0
				campaigns := c.state != "Leader" && c.hasVoter(c) // A rival's term may make it a follower for a moment.
				return campaigns && c.hasVoter(voter) && !voter.hasVoter(c) && upToDate
			})
		})
	}),
	// A member is no voter by its own log, of which the end is not committed.
	simtest.Known("removed-leader-never-campaigns", func(f *simtest.Failure) bool {
		return f.Is("Liveness") && !f.Says("was last Leader") && anyMember(f, func(m member) bool {
			return m.state == "Follower" && !m.hasVoter(m) && m.commit != m.lastIndex
		})
	}),
}
