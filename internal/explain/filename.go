package explain

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dst/dst/internal/explain/testbin"
)

// maxNamePart keeps a name of a few parts within the usual limit of 255 bytes.
const maxNamePart = 80

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// readable keeps what every file system and shell takes. Many texts share a result.
func readable(text string) string {
	text = notInFileName.ReplaceAllString(text, "_")
	return text[:min(len(text), maxNamePart)]
}

// FileStem begins the names of the files about one seed of a test's simulation.
// Origin is the saved failure that the seed came from, if any.
//
// Packages share a report, and file systems may ignore letter case, so a hash of
// the full names keeps apart those that read alike.
func FileStem(test string, call int, origin string, seed uint64) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %q %d %q", testbin.Package(), test, call, origin))
	return fmt.Sprintf("%s-%x-%d", readable(filepath.Base(testbin.Dir)+"-"+test), hash[:4], seed)
}

// FileNames gives each of a run's attachments a name of its own.
type FileNames []string

// Add returns a safe form of name that differs from all before it, in any case.
func (taken *FileNames) Add(name string) string {
	ext := filepath.Ext(name)
	base := readable(strings.TrimSuffix(name, ext))
	ext = fmt.Sprintf("%.16s", readable(ext))
	name = base + ext
	for n := 2; slices.Contains(*taken, strings.ToLower(name)); n++ {
		name = fmt.Sprint(base, "-", n, ext)
	}
	*taken = append(*taken, strings.ToLower(name))
	return name
}
