package services

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dst/dst/detsim/simtest"
)

// Redis adds a host that runs redis-server, at NAME:6379 with no password. Its files are in
// /data, and if it refuses a log whose end a crash has torn, redis-check-aof repairs that.
// Its settings are Redis's own defaults, under which a crash loses all since the last
// snapshot. For more, give it
//
//	simtest.Args("--appendonly", "yes", "--appendfsync", "always")
func Redis(t *simtest.T, name string, options ...simtest.ProcessOption) *simtest.Host {
	t.Helper()
	simtest.RequireNative(t)
	server := findRedis()
	if server == "" {
		failMissing(t, "redis-server", "redis-server", "redis-server")
	}
	var h *simtest.Host
	own := []simtest.ProcessOption{
		simtest.User("redis"), simtest.Dir("/data"), simtest.Args("--protected-mode", "no"),
		simtest.BeforeStart(func() { repairLog(h, server) }),
	}
	h = t.Process(name, simtest.Executable(server), slices.Concat(own, options)...)
	// After a failed sync, Redis appends to a log that has a hole, and the repair then cuts off all
	// that follows the hole. The repair also cuts the log at a command in which it meets a read
	// error. Neither is the fault of the programs that use Redis.
	h.DisableBuggify("disk/sync-error", "disk/read-error")
	supervise(t, h, func() bool {
		answer := ask(name+":6379", "PING\r\n") // A demand for a password will do.
		return answer != "" && !strings.HasPrefix(answer, "-LOAD")
	})
	return h
}

var findRedis = lookOnce(func() string { return installed("redis-server") })

// repairLog does what Redis has asked for, if it has just refused to start. A power loss can
// leave zeros at the end of its log, and its tool cuts the log off at those.
func repairLog(h *simtest.Host, redisProgram string) {
	lines := h.Output()
	if len(lines) == 0 || !strings.Contains(lines[len(lines)-1], "redis-check-aof --fix") {
		return
	}
	manifests, _ := filepath.Glob("*/*.manifest")
	single, _ := filepath.Glob("*.aof") // before Redis 7
	for _, log := range append(manifests, single...) {
		// The tool is the server's own program, under another name.
		tool := exec.Cmd{Path: redisProgram, Args: []string{"redis-check-aof", "--fix", log}, Stdin: strings.NewReader("y\n")}
		_ = tool.Run() // If it fails, Redis asks again.
	}
}
