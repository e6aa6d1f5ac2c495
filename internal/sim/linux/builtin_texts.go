//go:build linux && (amd64 || arm64)

package linux

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// builtinTexts are the contents of the builtin regular files. Figures agree with
// those of the system calls.
var builtinTexts = map[string]func(*Process) string{
	"/etc/group":       groupFile,
	"/etc/hostname":    hostName,
	"/etc/hosts":       hostsFile,
	"/etc/localtime":   fixed("TZif" + strings.Repeat("\x00", 35) + "\x01\x00\x00\x00\x04\x00\x00\x00\x00\x00\x00UTC\x00"),
	"/etc/machine-id":  func(p *Process) string { return fmt.Sprintf("%x\n", p.identifier("machine id", 0)) },
	"/etc/os-release":  fixed("NAME=Linux\nID=linux\nPRETTY_NAME=Linux\n"),
	"/etc/passwd":      passwdFile,
	"/etc/resolv.conf": fixed("nameserver 127.0.0.53\n"),

	"/proc/cpuinfo": cpuInfo,
	"/proc/loadavg": func(p *Process) string { return fmt.Sprintf("0.00 0.00 0.00 1/1 %d\n", p.pid) },
	"/proc/meminfo": fixed(fmt.Sprintf("MemTotal: %d kB\nMemFree: %d kB\nMemAvailable: %[2]d kB\nBuffers: 0 kB\nCached: 0 kB\n"+
		"SwapTotal: 0 kB\nSwapFree: 0 kB\n", totalMemory>>10, freeMemory>>10)),
	"/proc/mounts":  mountsFile,
	"/proc/stat":    machineStat,
	"/proc/uptime":  func(p *Process) string { return fmt.Sprintf("%.2f 0.00\n", p.uptime().Seconds()) },
	"/proc/version": fixed("Linux version " + kernelRelease + " #1 SMP\n"),

	"/proc/self/cgroup":    fixed("0::/\n"),
	"/proc/self/cmdline":   func(p *Process) string { return strings.Join(p.config.Args, "\x00") + "\x00" },
	"/proc/self/comm":      func(p *Process) string { return p.commandName() + "\n" },
	"/proc/self/maps":      memoryMap,
	"/proc/self/io":        fixed("rchar: 0\nwchar: 0\nsyscr: 0\nsyscw: 0\nread_bytes: 0\nwrite_bytes: 0\ncancelled_write_bytes: 0\n"),
	"/proc/self/limits":    processLimits,
	"/proc/self/mountinfo": mountInfoFile,
	"/proc/self/mounts":    mountsFile,
	"/proc/self/stat":      processStat,
	"/proc/self/statm":     fixed(fmt.Sprintf("%d %d 0 0 0 %[2]d 0\n", virtualMemory/pageSize, residentMemory/pageSize)),
	"/proc/self/status":    processStatus,

	"/proc/sys/fs/file-max":                  fixed("9223372036854775807\n"),
	"/proc/sys/fs/inotify/max_queued_events": fixed(fmt.Sprintln(maxQueuedEvents)),
	"/proc/sys/kernel/hostname":              hostName,
	"/proc/sys/kernel/osrelease":             fixed(kernelRelease + "\n"),
	"/proc/sys/kernel/random/boot_id":        func(p *Process) string { return uuid(p.identifier("boot id", p.boot.Host.PowerLosses())) },
	"/proc/sys/net/core/somaxconn":           fixed("4096\n"),
	"/proc/sys/vm/max_map_count":             fixed("65530\n"),
	"/proc/sys/vm/overcommit_memory":         fixed("0\n"),

	"/sys/devices/system/cpu/online":    fixed(allProcessors),
	"/sys/devices/system/cpu/possible":  fixed(allProcessors),
	"/sys/devices/system/cpu/present":   fixed(allProcessors),
	"/sys/fs/cgroup/cgroup.controllers": fixed("cpu memory\n"),
	"/sys/fs/cgroup/cpu.max":            fixed("max 100000\n"),
	"/sys/fs/cgroup/memory.max":         fixed("max\n"),
}

const virtualMemory = 1 << 30

var allProcessors = fmt.Sprintf("0-%d\n", processors-1)

func fixed(text string) func(*Process) string { return func(*Process) string { return text } }

func hostName(p *Process) string { return p.proc.Host.Name + "\n" }

// hostsFile is how an executable finds other hosts, since the network has no DNS server.
// A Go program's resolver asks the simulator.
func hostsFile(p *Process) string {
	const local = "127.0.0.1\tlocalhost\n::1\tlocalhost\n"
	if p.traced == nil {
		return local
	}
	return local + p.nic.HostsFile()
}

func memoryMap(p *Process) string {
	if p.traced == nil {
		return ""
	}
	return p.traced.memoryMap()
}

// identifier is 128 bits that depend on the seed, the host and the arguments.
func (p *Process) identifier(purpose string, n int64) (id [16]byte) {
	r := p.kernel.Stream(purpose, p.proc.Host.Name).Split(uint64(n))
	fill(id[:], &r)
	return id
}

func uuid(id [16]byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x\n", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func cpuInfo(*Process) string {
	var b strings.Builder
	for i := range processors {
		fmt.Fprintf(&b, "processor\t: %d\nmodel name\t: simulated\ncpu MHz\t\t: 2000.000\nphysical id\t: 0\ncore id\t\t: %[1]d\ncpu cores\t: %d\n\n", i, processors)
	}
	return b.String()
}

// machineStat shows processors that have always been idle.
func machineStat(p *Process) string {
	var b strings.Builder
	idle := ticks(p.uptime())
	fmt.Fprintf(&b, "cpu  0 0 0 %d 0 0 0 0 0 0\n", idle*processors)
	for i := range processors {
		fmt.Fprintf(&b, "cpu%d 0 0 0 %d 0 0 0 0 0 0\n", i, idle)
	}
	booted := p.clock.Now().Add(-p.uptime()).Round(time.Second)
	fmt.Fprintf(&b, "ctxt 0\nbtime %d\nprocesses 1\nprocs_running 1\nprocs_blocked 0\n", booted.Unix())
	return b.String()
}

// processStat has the 52 fields of proc_pid_stat(5).
func processStat(p *Process) string {
	nice := p.attributes.nice
	return fmt.Sprintf("%d (%s) R %d %[1]d %[1]d 0 -1 0 0 0 0 0 0 0 0 0 %[4]d %d 1 0 %d %d %d %d%s\n",
		p.pid, p.commandName(), p.parentID(), 20+nice, nice, ticks(uptimeAtStart+p.attributes.started),
		virtualMemory, residentMemory/pageSize, p.limit(unix.RLIMIT_RSS).Cur, strings.Repeat(" 0", 27))
}

func processStatus(p *Process) string {
	u := p.config.User
	// Each ID is given as the real, effective, saved and file system one.
	fourTimes := func(id uint32) string { return strings.Repeat(fmt.Sprint("\t", id), 4) }
	return fmt.Sprintf("Name:\t%s\nState:\tR (running)\nTgid:\t%d\nPid:\t%[2]d\nPPid:\t%d\nUid:%s\nGid:%s\nGroups:\t%s\n"+
		"VmSize:\t%d kB\nVmHWM:\t%d kB\nVmRSS:\t%[8]d kB\nThreads:\t1\nCpus_allowed_list:\t%s",
		p.commandName(), p.pid, p.parentID(), fourTimes(u.UID), fourTimes(u.GID), strings.Trim(fmt.Sprint(u.Groups), "[]"),
		virtualMemory>>10, residentMemory>>10, allProcessors)
}

func processLimits(p *Process) string {
	const layout = "%-25s %-20s %-20s %-10s\n"
	amount := func(n uint64) string {
		if n == unix.RLIM_INFINITY {
			return "unlimited"
		}
		return fmt.Sprint(n)
	}
	row := func(name string, resource int, unit string) string {
		return fmt.Sprintf(layout, name, amount(p.limit(resource).Cur), amount(p.limit(resource).Max), unit)
	}
	return fmt.Sprintf(layout, "Limit", "Soft Limit", "Hard Limit", "Units") + row("Max file size", unix.RLIMIT_FSIZE, "bytes") +
		row("Max stack size", unix.RLIMIT_STACK, "bytes") + row("Max open files", unix.RLIMIT_NOFILE, "files") +
		row("Max address space", unix.RLIMIT_AS, "bytes")
}
