package explain

import (
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/dst/dst/internal/explain/report"
	"github.com/dst/dst/internal/explain/testbin"
	"github.com/dst/dst/internal/sim/native"
)

// Command is a shell command that runs one test of this binary alone, with the given
// flags. It is run from the module's root, on any machine.
func Command(test string, flags ...string) string {
	words := []string{"go", "test", testbin.PackageDir()}
	if native.Enabled() && testbin.TwinFor == "" {
		words = []string{"go", "tool", "detsim", "test", testbin.PackageDir()}
	}
	return ShellLine(slices.Concat(words, buildFlags(), []string{"-run", testbin.RunPattern(test)}, flags))
}

// ShrinkCommand goes on shrinking a failure that this binary has saved. Like Command, it
// is run from the module's root.
func ShrinkCommand(file string) string {
	return ShellLine(slices.Concat([]string{"go", "tool", "detsim", "shrink"}, buildFlags(), []string{file, testbin.PackageDir()}))
}

func buildFlags() []string {
	words := testbin.ModfileFlag()
	if testbin.BuildSetting("-race") == "true" {
		words = append(words, "-race")
	}
	if tags := testbin.BuildSetting("-tags"); tags != "" {
		words = append(words, "-tags="+tags)
	}
	return words
}

// ShellLine quotes the words of a command for a shell.
func ShellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellQuote(word)
	}
	return strings.Join(quoted, " ")
}

// Build describes this binary, all but its ID, which is slow to find.
func Build() report.Build {
	b := report.Build{Mode: "plain", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if native.Enabled() {
		b.Mode = "native"
	}
	return b
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellQuote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
