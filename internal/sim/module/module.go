// Package module names this Go module, for code that has to tell the
// simulator's own packages and stack frames from those of its users.
package module

// Path is the module's import path.
const Path = "github.com/dst/dst"
