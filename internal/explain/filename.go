package explain

import (
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/dst/dst/internal/explain/testbin"
)

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// FileName makes text safe as a part of a file's name.
func FileName(text string) string { return notInFileName.ReplaceAllString(text, "_") }

// FileStem begins the names of the files about one seed of a test.
func FileStem(test string, seed uint64) string {
	// Several packages may share one report.
	return fmt.Sprintf("%.150s-%d", FileName(filepath.Base(testbin.Dir)+"-"+test), seed)
}
