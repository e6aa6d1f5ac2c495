//go:build race

package race

// Enabled reports whether the program was built with -race.
const Enabled = true

// Program calls f on behalf of the program under test. The detector knows it by name,
// and so heeds f even if that is a function of the standard library.
//
//go:noinline
func Program(f func()) { f() }
