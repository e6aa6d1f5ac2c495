package programs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/internal/build/usercache"
)

var errNoRevision = errors.New("git has no such revision")

// atRevision finds the first of the directories that was a main package in a commit.
func atRevision(s shell, dirs []string, revision string) (source, error) {
	var reasons []error
	for _, dir := range dirs {
		from, err := dirAtRevision(s, dir, revision)
		if err == nil {
			return from, nil
		}
		reasons = append(reasons, err)
	}
	return source{}, errors.Join(slices.CompactFunc(reasons, func(a, b error) bool { return a.Error() == b.Error() })...)
}

func dirAtRevision(s shell, dir, revision string) (source, error) {
	existing := dir // The program may have been deleted since.
	for !isDir(existing) {
		existing = filepath.Dir(existing)
	}
	up, err := s.in(existing).run("git", "rev-parse", "--show-cdup")
	if err != nil {
		return source{}, fmt.Errorf("%w for %s: %w", errNoRevision, dir, err)
	}
	repository := s.in(filepath.Join(existing, strings.TrimSpace(string(up))))
	commit, err := repository.run("git", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return source{}, fmt.Errorf("%w in %s; a shallow clone, as in CI, must fetch it first", errNoRevision, repository.dir)
	}
	tree, err := treeOf(repository, strings.TrimSpace(string(commit)))
	if err != nil {
		return source{}, err
	}
	then := filepath.Join(tree, strings.TrimPrefix(dir, repository.dir))
	if _, err := firstMainDir([]string{then}); err != nil {
		return source{}, fmt.Errorf("at that revision there is no package main in %s", dir)
	}
	if !slices.Contains(s.env, "GOWORK=off") {
		s.env = append(slices.Clip(s.env), "GOWORK=auto") // The commit's own go.work, if it has one.
	}
	return source{s.in(then), ".", nil}, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// treeOf returns a directory of the cache that holds a commit's files.
func treeOf(repository shell, commit string) (tree string, err error) {
	dir, unlock, err := lockedEntry("commits", repository.dir, commit)
	if err != nil {
		return "", err
	}
	defer unlock()
	tree = filepath.Join(dir, "tree")
	// A tool that cleans the cache may have deleted some of the files.
	count, _ := os.ReadFile(filepath.Join(dir, "count"))
	if string(count) == countFiles(tree) {
		return tree, nil
	}
	if err := os.RemoveAll(tree); err != nil {
		return "", err
	}
	if err := checkOut(repository, commit, tree); err != nil {
		return "", err
	}
	if err := anchorReplacements(repository, tree); err != nil {
		return "", err
	}
	return tree, usercache.Write(filepath.Join(dir, "count"), []byte(countFiles(tree)))
}

func countFiles(tree string) string {
	count := 0
	_ = filepath.WalkDir(tree, func(string, fs.DirEntry, error) error {
		count++
		return nil
	})
	return fmt.Sprint(count)
}

// checkOut uses an index of its own, and so leaves the user's alone. It differs from "git
// archive" in that it omits no file, and includes the submodules that have been fetched.
func checkOut(repository shell, commit, tree string) error {
	if err := os.MkdirAll(tree, 0o755); err != nil {
		return err
	}
	index, own := usercache.DraftOf(tree), repository
	defer func() { _ = os.Remove(index) }()
	own.env = append(slices.Clip(own.env), "GIT_INDEX_FILE="+index)
	git := []string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false"}
	if _, err := own.run("git", append(git, "read-tree", commit)...); err != nil {
		return err
	}
	if _, err := own.run("git", append(git, "checkout-index", "--all", "--prefix="+tree+"/")...); err != nil {
		return err
	}
	entries, err := repository.run("git", "ls-tree", "-r", "-z", commit)
	for entry := range strings.SplitSeq(string(entries), "\x00") {
		if rest, isSubmodule := strings.CutPrefix(entry, "160000 commit "); isSubmodule {
			commit, path, _ := strings.Cut(rest, "\t")
			// The program may not need it, and the go command will say if it does.
			_ = checkOut(repository.in(filepath.Join(repository.dir, path)), commit, filepath.Join(tree, path))
		}
	}
	return err
}

// anchorReplacements mends each go.mod that replaces a module by a relative path which leads
// out of the repository.
func anchorReplacements(repository shell, tree string) error {
	return filepath.WalkDir(tree, func(file string, entry fs.DirEntry, err error) error {
		dir := filepath.Dir(file)
		if err != nil || entry.Name() != "go.mod" || isDir(filepath.Join(dir, "vendor")) {
			return err
		}
		replacements, _ := replacementsIn(repository, file) // Some go.mod files are data for tests.
		for _, r := range replacements {
			target := filepath.Join("."+strings.TrimPrefix(dir, tree), r.New.Path)
			if isRelative(r.New.Path) && !filepath.IsLocal(target) {
				if _, err := repository.run("go", "mod", "edit", "-replace="+r.old()+"="+filepath.Join(repository.dir, target), file); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
