package nats_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing/fstest"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/dst/dst/detsim/simtest"
)

var serverNames = []string{"n1", "n2", "n3"}

// serverMain does what nats-server's own main does, which cannot be imported.
func serverMain() {
	options, err := server.ConfigureOptions(flag.CommandLine, os.Args[1:], server.PrintServerAndExit, flag.Usage, server.PrintTLSHelpAndDie)
	if err != nil {
		server.PrintAndDie(err.Error())
	}
	s, err := server.NewServer(options)
	if err != nil {
		server.PrintAndDie(err.Error())
	}
	s.ConfigureLogger()
	s.Start()
	s.WaitForShutdown()
}

// member is where one server listens and keeps its files.
type member struct{ name, clients, routes, dir string }

func (m member) configuration(all []member, syncInterval string) []byte {
	var routes []string
	for _, other := range all {
		routes = append(routes, "nats://"+other.routes)
	}
	return fmt.Appendf(nil, `
		server_name: %s
		listen: %q
		jetstream { store_dir: %q, sync_interval: %q }
		cluster { name: example, listen: %q, routes: [%s] }
	`, m.name, m.clients, m.dir, syncInterval, m.routes, strings.Join(routes, ", "))
}

func clientURLs(all []member) string {
	var urls []string
	for _, m := range all {
		urls = append(urls, "nats://"+m.clients)
	}
	return strings.Join(urls, ",")
}

// startServers returns the hosts, and the URLs by which a client finds them.
func startServers(t *simtest.T, syncInterval string) (hosts []*simtest.Host, urls string) {
	var all []member
	for _, name := range serverNames {
		all = append(all, member{name, name + ":4222", name + ":6222", "/data"})
	}
	for _, m := range all {
		files := fstest.MapFS{"nats.conf": {Data: m.configuration(all, syncInterval)}}
		hosts = append(hosts, t.Process(m.name, serverMain, simtest.Files("/etc", files), simtest.Args("-c", "/etc/nats.conf")))
	}
	return hosts, clientURLs(all)
}
