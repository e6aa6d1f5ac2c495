// Package getenv is copied into a program, which then prints the name of each
// environment variable that it reads. It listens as the go command's test cache
// does, and must be linked with -checklinkname=0.
package getenv

import _ "unsafe" // for go:linkname

type accessLogger interface {
	Chdir(dir string)
	Getenv(key string)
	Open(file string)
	Stat(file string)
}

//go:linkname setAccessLogger internal/testlog.SetLogger
func setAccessLogger(accessLogger)

type getenvPrinter struct{}

func (getenvPrinter) Getenv(key string) { print("\ngetenv ", key, "\n") }
func (getenvPrinter) Chdir(string)      {}
func (getenvPrinter) Open(string)       {}
func (getenvPrinter) Stat(string)       {}

func init() { setAccessLogger(getenvPrinter{}) }
