package monitor

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// The go command holds back a package's output until its turn, and may drop it when
// interrupted. So a command that runs it has each monitor copy what it is told to a
// journal, from which the failures can still be printed.

// JournalVariable names the directory of the journals, if any are wanted.
const JournalVariable = "DETSIM_JOURNALS"

func journalled(in io.Reader) io.Reader {
	dir := os.Getenv(JournalVariable)
	if dir == "" {
		return in
	}
	file, err := os.CreateTemp(dir, "")
	if err != nil {
		return in
	}
	return io.TeeReader(in, journal{file})
}

// journal hides its errors, which must not end the monitor's reading.
type journal struct{ file *os.File }

func (j journal) Write(data []byte) (int, error) {
	_, _ = j.file.Write(data)
	return len(data), nil
}

// Findings tells the failures in the journals of dir.
func Findings(dir string) string {
	var b strings.Builder
	names, _ := os.ReadDir(dir)
	for _, name := range names {
		data, _ := os.ReadFile(filepath.Join(dir, name.Name()))
		for _, s := range readMessages(bytes.NewReader(data)) {
			for _, f := range s.found {
				fmt.Fprintf(&b, "\ndetsim: before the interruption, %s had found this:\n%s\n", s.Test, f.Text)
			}
		}
	}
	return b.String()
}
