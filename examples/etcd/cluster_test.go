// Package etcd_test runs etcd's own main function and client, unmodified, as
// simulated processes. It uses only what etcd had in v3.5.2.
package etcd_test

import (
	"fmt"
	"os"
	"strings"

	"go.etcd.io/etcd/server/v3/etcdmain"

	"github.com/dst/dst/detsim/simtest"
)

func etcd() { etcdmain.Main(os.Args) }

// A member is where one server listens.
type member struct {
	name, host           string
	clientPort, peerPort int
}

var members = []member{{"a", "a", 2379, 2380}, {"b", "b", 2379, 2380}, {"c", "c", 2379, 2380}}

func url(host string, port int) string { return fmt.Sprintf("http://%s:%d", host, port) }

func (m member) clientURL() string { return url(m.host, m.clientPort) }

// args is the member's command line. It listens on the given IP address.
func (m member) args(ip string, all []member) []string {
	var peers []string
	for _, peer := range all {
		peers = append(peers, peer.name+"="+url(peer.host, peer.peerPort))
	}
	return []string{
		"--name=" + m.name, "--data-dir=data", "--log-level=warn",
		"--listen-client-urls=" + url(ip, m.clientPort), "--advertise-client-urls=" + m.clientURL(),
		"--listen-peer-urls=" + url(ip, m.peerPort), "--initial-advertise-peer-urls=" + url(m.host, m.peerPort),
		"--initial-cluster=" + strings.Join(peers, ","),
	}
}

// startMembers boots each member with main, which is etcd or a wrapper of it.
func startMembers(t *simtest.T, main func(), options ...simtest.ProcessOption) (hosts []*simtest.Host) {
	for _, m := range members {
		host := t.Process(m.host, main, append(options, simtest.Args(m.args("0.0.0.0", members)...))...)
		host.RestartAfterIOErrors() // etcd panics or exits when its disk fails.
		hosts = append(hosts, host)
	}
	return hosts
}
