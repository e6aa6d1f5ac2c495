package kernel

import (
	"slices"
	"strings"
	"unicode"
)

// A person who edits a saved failure may write "Slow Client" for "slow-client". This file
// matches such names, in the plans that are marked Loose.

// Folded is the same for two names that differ only in letter case, and in whether their
// words are joined by a space, '_' or '-'.
func Folded(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '_' {
			return '-'
		}
		return unicode.ToLower(r)
	}, name)
}

// setting returns the text that the plan fixes for a setting.
func (p *Plan) setting(name string) (text string, fixed bool) {
	text, fixed = p.Settings[name]
	if !fixed && p.Loose {
		text, fixed = p.Settings[Folded(name)]
	}
	return text, fixed
}

// spelling is the form of a name under which the plan's faults wait.
func (g *gate) spelling(name string) string {
	if g.loose {
		return Folded(name)
	}
	return name
}

func (g *gate) supplyKey(key triggerKey) triggerKey {
	return triggerKey{g.spelling(key.site), g.spelling(key.host), g.spelling(key.peer)}
}

// respell returns the names of hosts as the run spells them.
func (k *Kernel) respell(names []string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		for _, h := range k.hosts {
			if Folded(h.Name) == Folded(name) {
				names[i] = h.Name
			}
			if h.Name == name {
				break
			}
		}
	}
	return names
}
