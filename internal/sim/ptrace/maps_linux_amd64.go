package ptrace

import (
	"fmt"
	"os"
	"path"
	"strings"
)

// mapping is a line of /proc/PID/maps.
type mapping struct {
	from, to, offset  uint64
	permissions, name string
}

// mappings returns none if the process has gone.
func (p *Process) mappings() (all []mapping) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", p.pid))
	for line := range strings.Lines(string(text)) {
		var m mapping
		var device, inode string
		_, _ = fmt.Sscanf(line, "%x-%x %s %x %s %s %s", &m.from, &m.to, &m.permissions, &m.offset, &device, &inode, &m.name) // Some have no name.
		all = append(all, m)
	}
	return all
}

// Place says where in its code the thread stands, as "libc.so.6+0x9a1f0". The offset is in
// that file.
func (t *Thread) Place() string {
	t.readRegisters()
	at := t.registers.Rip
	for _, m := range t.mappings() {
		if m.from <= at && at < m.to && m.name != "" {
			return fmt.Sprintf("%s+%#x", path.Base(m.name), at-m.from+m.offset)
		}
	}
	return fmt.Sprintf("%#x", at)
}

// MemoryMap is the process's /proc/self/maps, with nothing in it about the real machine's files.
func (p *Process) MemoryMap() string {
	var b strings.Builder
	for _, m := range p.mappings() {
		if !strings.HasPrefix(m.name, "[") {
			m.name = ""
		}
		fmt.Fprintf(&b, "%08x-%08x %s %08x 00:00 0 %s\n", m.from, m.to, m.permissions, m.offset, m.name)
	}
	return b.String()
}
