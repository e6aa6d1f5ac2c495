package native

import (
	"os"
	"path/filepath"

	"github.com/dst/dst/internal/build/usercache"
)

// builds has the hash of each executable that any run has started, by its real path.
var builds = map[string]string{}

// buildsOf names executables by their last element, since a path differs between machines.
// Those that share a name have their hashes joined.
func buildsOf(files []string) (byName map[string]string) {
	for _, file := range files {
		if builds[file] == "" {
			text, _ := os.ReadFile(file) // A file that has gone has the hash of none.
			builds[file] = usercache.Hash(text)
		}
		if byName == nil {
			byName = map[string]string{}
		}
		byName[filepath.Base(file)] += builds[file]
	}
	return byName
}
