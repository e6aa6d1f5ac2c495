package saved

import (
	"slices"
	"strings"

	"github.com/dst/dst/internal/sim/kernel"
)

// header is written into every file. Neither it nor formerHeader is a user's comment.
const (
	header       = "# Under testdata/, this file runs before its test's seeds: in go test if the test is a\n# simulation, and otherwise only in detsim explore. It may be edited."
	formerHeader = "# Keep this file under testdata/ and it runs with every go test. It may be edited."
)

func isHeader(comment string) bool {
	return comment == formerHeader || slices.Contains(strings.Split(header, "\n"), comment)
}

// statement is a line of a file, without its comment.
type statement struct {
	text string
	// key finds the statement again in a later form of the file. Shrinking changes
	// the times of faults, so those also have a kind, which leaves their times out.
	key, kind string
}

func faultStatement(f kernel.Fault) statement {
	line := faultLine(f)
	return statement{text: line, key: line, kind: f.Kind + " " + strings.Join(f.Hosts, ",")}
}

// Comment is what a user wrote above one statement, and beside it.
type Comment struct {
	about  statement
	above  []string
	beside string
}

func (c Comment) lines() []string { return append(slices.Clip(c.above), c.beside) }

// around returns a statement's text with the comment in place.
func (c Comment) around(text string) string {
	return strings.TrimSpace(strings.Join(append(slices.Clip(c.above), text), "\n") + " " + c.beside)
}

// forgetSharedKinds stops a comment from being matched by its kind if several faults have that kind,
// since it could then move to the wrong one.
func (f *Failure) forgetSharedKinds() {
	kinds := map[string]int{}
	for _, fault := range f.Faults {
		kinds[faultStatement(fault).kind]++
	}
	for i := range f.Comments {
		if about := &f.Comments[i].about; kinds[about.kind] > 1 {
			about.kind = ""
		}
	}
}

// annotate adds each comment to the text of its statement. It returns those whose
// statements are gone, each with its statement as a comment too.
func annotate(statements []statement, comments []Comment) (left []string) {
	taken := make([]bool, len(statements))
	for _, c := range comments {
		i := slices.IndexFunc(statements, func(s statement) bool { return s.key == c.about.key })
		if i < 0 && c.about.kind != "" {
			i = slices.IndexFunc(statements, func(s statement) bool { return s.kind == c.about.kind })
		}
		switch {
		case c.about.text == "":
			left = append(left, c.around(""))
		case i < 0 || taken[i]:
			left = append(left, c.around("# was: "+c.about.text))
		default:
			statements[i].text, taken[i] = c.around(statements[i].text), true
		}
	}
	return left
}

// mergeComments returns ours, and those of theirs that say something more.
func mergeComments(ours, theirs []Comment) []Comment {
	var said []string
	for _, c := range ours {
		said = append(said, c.lines()...)
	}
	isNew := func(line string) bool { return line != "" && !slices.Contains(said, line) }
	return append(slices.Clip(ours), slices.DeleteFunc(slices.Clone(theirs), func(c Comment) bool {
		return !slices.ContainsFunc(c.lines(), isNew)
	})...)
}
