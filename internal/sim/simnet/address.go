package simnet

import (
	"encoding/binary"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/dst/dst/internal/sim/kernel"
)

type protocol uint8

const (
	unknownProtocol protocol = iota
	tcp
	udp
)

func protocolOf(network string) protocol {
	switch network {
	case "tcp", "tcp4", "tcp6":
		return tcp
	case "udp", "udp4", "udp6":
		return udp
	}
	return unknownProtocol
}

// addr returns at as package net would, or nil for the zero value.
func (p protocol) addr(at netip.AddrPort) net.Addr {
	switch {
	case !at.IsValid():
		return nil
	case p == udp:
		return net.UDPAddrFromAddrPort(at)
	}
	return net.TCPAddrFromAddrPort(at)
}

// firstIP is 10.0.0.1, the address of the first host. The rest count up.
const firstIP = 10<<24 + 1

// loopback stands for every loopback address.
var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func ipOf(id kernel.HostID) netip.Addr {
	var ip [4]byte
	binary.BigEndian.PutUint32(ip[:], firstIP+uint32(id))
	return netip.AddrFrom4(ip)
}

// canonical gives each place one spelling, in IPv4 if it can be reached.
func canonical(ip netip.Addr) netip.Addr {
	switch ip = ip.Unmap(); {
	case !ip.IsValid() || ip.IsUnspecified():
		return netip.IPv4Unspecified()
	case ip.IsLoopback():
		return loopback
	}
	return ip
}

// route returns the link to a canonical address, or nil if no host has it.
func (i *Interface) route(ip netip.Addr) *link {
	if ip == loopback {
		return i.linkTo(i)
	}
	if !ip.Is4() {
		return nil
	}
	hosts, bytes := i.network.hosts, ip.As4()
	id := binary.BigEndian.Uint32(bytes[:]) - firstIP
	if id >= uint32(len(hosts)) || hosts[id] == nil {
		return nil
	}
	return i.linkTo(hosts[id])
}

// sourceFor is the address that traffic to ip comes from.
func (i *Interface) sourceFor(ip netip.Addr) netip.Addr {
	if ip == loopback {
		return loopback
	}
	return i.ip
}

// resolve turns "host:port" into a canonical address, if network is of proto.
func (i *Interface) resolve(proto protocol, network, address string) (netip.AddrPort, error) {
	if proto == unknownProtocol || proto != protocolOf(network) {
		return netip.AddrPort{}, net.UnknownNetworkError(network)
	}
	if address == "" {
		address = ":0"
	}
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return netip.AddrPort{}, err
	}
	port, err := parsePort(network, service)
	if err != nil {
		return netip.AddrPort{}, err
	}
	ip, err := i.network.lookUp(host)
	return netip.AddrPortFrom(ip, port), err
}

func (n *Network) lookUp(host string) (netip.Addr, error) {
	if i := n.byName[host]; i != nil {
		return i.ip, nil
	}
	if ip, err := netip.ParseAddr(host); err == nil || host == "" {
		return canonical(ip), nil
	}
	name := strings.ToLower(strings.TrimSuffix(host, "."))
	if name == "localhost" {
		return loopback, nil
	}
	if i := n.byName[name]; i != nil {
		return i.ip, nil
	}
	return netip.Addr{}, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
}

// parsePort knows only the names that net/http defaults to, because
// net.LookupPort would let the real machine's files shape a run.
func parsePort(network, service string) (uint16, error) {
	switch strings.ToLower(service) {
	case "":
		return 0, nil
	case "http":
		return 80, nil
	case "https":
		return 443, nil
	}
	if port, err := strconv.ParseUint(service, 10, 16); err == nil {
		return uint16(port), nil
	}
	if strings.Trim(service, "-0123456789") == "" {
		return 0, &net.AddrError{Err: "invalid port", Addr: service}
	}
	return 0, &net.DNSError{Err: "unknown port", Name: network + "/" + service, IsNotFound: true}
}
