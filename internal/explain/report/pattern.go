package report

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	// blank stands in a pattern for data: a number, a host, or text in quotes or brackets.
	blank = "#"
	// patternBytes is how much of a message is read, and patternWords how much is kept.
	patternBytes, patternWords = 1024, 24
)

var (
	// enclosed matches quoted text, and the innermost of nested brackets. An
	// apostrophe within a word opens no quotation.
	enclosed = regexp.MustCompile(`"(\\.|[^"\\])*("|$)|\B'[^']*'\B|\[[^\[\]{}]*(\]|$)|\{[^\[\]{}]*(\}|$)`)
	token    = regexp.MustCompile(`[\pL\pN_#]+([-./+=:@]+[\pL\pN_#]+)*`)
	blanks   = regexp.MustCompile(`[-+]?#((,| and|, and| or)? [-+]?#)*`)
)

// PatternOf returns what a failure's message has in common with others of the same
// bug: its first line, with the data blanked. A line that ends in a colon is read
// on into the next.
func PatternOf(message string, hosts []string) string {
	var start string
	for line := range strings.Lines(message[:min(len(message), patternBytes)]) {
		start += " " + strings.TrimSpace(line)
		if strings.TrimSpace(start) != "" && !strings.HasSuffix(start, ":") {
			break
		}
	}
	start = strings.ToValidUTF8(start, "")
	for enclosed.MatchString(start) {
		start = enclosed.ReplaceAllString(start, blank)
	}
	start = token.ReplaceAllStringFunc(start, func(word string) string {
		isHost := func(part string) bool { return slices.Contains(hosts, part) }
		if strings.ContainsAny(word, "0123456789"+blank) || isHost(word) || slices.ContainsFunc(strings.FieldsFunc(word, notLetter), isHost) {
			return blank
		}
		return word
	})
	words := strings.Fields(blanks.ReplaceAllString(strings.Join(strings.Fields(start), " "), blank))
	return strings.Join(words[:min(len(words), patternWords)], " ")
}

func notLetter(r rune) bool { return !unicode.IsLetter(r) }

// countWords come and go with the number of things that a sentence speaks of.
var countWords = []string{"an", "and", "are", "do", "does", "has", "have", "is", "it", "them", "they", "was", "were"}

// wordsOf reduces a pattern to the set of its words, in the singular. So neither the
// length nor the order of a list tells two messages apart.
func wordsOf(pattern string) string {
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(pattern), notLetter) {
		if len(word) == 1 || slices.Contains(countWords, word) {
			continue
		}
		if stem, ok := strings.CutSuffix(word, "ies"); ok {
			word = stem + "y"
		}
		words = append(words, strings.TrimRight(word, "es"))
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}
