package native

// Command is an ordinary program, and how it is started as a process.
type Command struct {
	Main func()
	// Args is os.Args, with the program's name first.
	Args []string
	// Environ holds "KEY=value" pairs, each with its own key.
	Environ []string
	// Dir is the working directory, as an absolute path.
	Dir string
}
