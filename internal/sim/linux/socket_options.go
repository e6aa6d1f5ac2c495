//go:build linux && (amd64 || arm64)

package linux

import (
	"math"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dst/dst/internal/sim/simnet"
)

type optionKey struct{ level, name int32 }

// optionValue is an option that the program has set.
type optionValue struct {
	optionKey
	value int32
}

// intOption is a socket option whose value is an int.
type intOption struct {
	initial     int32
	isFlag      bool  // anything but zero is stored as one
	least, most int32 // unless both are zero
	// apply gives the option its effect on a TCP or UDP socket. Without it the
	// value is only kept, for getsockopt.
	apply func(o *simnet.Options, value int32)
}

const (
	// Linux's defaults for a buffer that is not TCP's, and its bounds for any.
	defaultSocketBuffer, maxSocketBuffer = 212992, 4 << 20
	minSendBuffer, minReceiveBuffer      = 4608, 2304
)

var (
	keptFlag   = intOption{isFlag: true}
	keptNumber = intOption{}
)

func flagOption(field func(*simnet.Options) *bool) intOption {
	return intOption{isFlag: true, apply: func(o *simnet.Options, v int32) { *field(o) = v != 0 }}
}

// intOptions lists the options that are served. Any other is ENOPROTOOPT, as on a kernel that is
// too old to have it.
var intOptions = map[optionKey]intOption{
	{unix.SOL_SOCKET, unix.SO_REUSEADDR}: flagOption(func(o *simnet.Options) *bool { return &o.ReuseAddr }),
	{unix.SOL_SOCKET, unix.SO_REUSEPORT}: flagOption(func(o *simnet.Options) *bool { return &o.ReusePort }),
	{unix.SOL_SOCKET, unix.SO_KEEPALIVE}: flagOption(func(o *simnet.Options) *bool { return &o.KeepAlive }),
	{unix.SOL_SOCKET, unix.SO_SNDBUF}:    {initial: defaultSocketBuffer, apply: func(o *simnet.Options, v int32) { o.SendBuffer = int(v) }},
	{unix.SOL_SOCKET, unix.SO_RCVBUF}:    {initial: defaultSocketBuffer, apply: func(o *simnet.Options, v int32) { o.ReceiveBuffer = int(v) }},
	{unix.SOL_SOCKET, unix.SO_BROADCAST}: flagOption(func(o *simnet.Options) *bool { return &o.Broadcast }),
	{unix.SOL_SOCKET, unix.SO_DONTROUTE}: keptFlag,
	{unix.SOL_SOCKET, unix.SO_OOBINLINE}: keptFlag,
	{unix.SOL_SOCKET, unix.SO_PASSCRED}:  keptFlag,
	{unix.SOL_SOCKET, unix.SO_PRIORITY}:  keptNumber,
	{unix.SOL_SOCKET, unix.SO_MARK}:      keptNumber,

	{unix.SOL_TCP, unix.TCP_KEEPIDLE}: {initial: 7200, least: 1, most: math.MaxInt16,
		apply: func(o *simnet.Options, v int32) { o.KeepAliveIdle = seconds(v) }},
	{unix.SOL_TCP, unix.TCP_KEEPINTVL}: {initial: 75, least: 1, most: math.MaxInt16,
		apply: func(o *simnet.Options, v int32) { o.KeepAliveInterval = seconds(v) }},
	{unix.SOL_TCP, unix.TCP_KEEPCNT}: {initial: 9, least: 1, most: math.MaxInt8,
		apply: func(o *simnet.Options, v int32) { o.KeepAliveCount = int(v) }},
	{unix.SOL_TCP, unix.TCP_SYNCNT}: {initial: 6, least: 1, most: math.MaxInt8,
		apply: func(o *simnet.Options, v int32) { o.SYNRetries = int(v) }},
	{unix.SOL_TCP, unix.TCP_USER_TIMEOUT}: {most: math.MaxInt32,
		apply: func(o *simnet.Options, v int32) { o.UserTimeout = time.Duration(v) * time.Millisecond }},
	{unix.SOL_TCP, unix.TCP_NODELAY}:       keptFlag,
	{unix.SOL_TCP, unix.TCP_CORK}:          keptFlag,
	{unix.SOL_TCP, unix.TCP_QUICKACK}:      {initial: 1, isFlag: true},
	{unix.SOL_TCP, unix.TCP_MAXSEG}:        {initial: segmentSize, most: math.MaxInt16},
	{unix.SOL_TCP, unix.TCP_LINGER2}:       {initial: 60},
	{unix.SOL_TCP, unix.TCP_DEFER_ACCEPT}:  keptNumber,
	{unix.SOL_TCP, unix.TCP_FASTOPEN}:      keptNumber,
	{unix.SOL_TCP, unix.TCP_NOTSENT_LOWAT}: keptNumber,
	{unix.SOL_TCP, unix.TCP_WINDOW_CLAMP}:  keptNumber,

	{unix.SOL_IP, unix.IP_PKTINFO}:              keptFlag,
	{unix.SOL_IP, unix.IP_RECVTOS}:              keptFlag,
	{unix.SOL_IP, unix.IP_RECVTTL}:              keptFlag,
	{unix.SOL_IP, unix.IP_RECVERR}:              keptFlag,
	{unix.SOL_IP, unix.IP_BIND_ADDRESS_NO_PORT}: keptFlag,
	{unix.SOL_IP, unix.IP_TOS}:                  keptNumber,
	{unix.SOL_IP, unix.IP_TTL}:                  {initial: 64, least: -1, most: 255},
	{unix.SOL_IP, unix.IP_MTU_DISCOVER}:         {initial: unix.IP_PMTUDISC_WANT},
	{unix.SOL_IP, unix.IP_MULTICAST_TTL}:        {initial: 1},
	{unix.SOL_IP, unix.IP_MULTICAST_LOOP}:       {initial: 1, isFlag: true},

	{unix.SOL_IPV6, unix.IPV6_V6ONLY}:         flagOption(func(o *simnet.Options) *bool { return &o.V6Only }),
	{unix.SOL_IPV6, unix.IPV6_RECVPKTINFO}:    keptFlag,
	{unix.SOL_IPV6, unix.IPV6_RECVTCLASS}:     keptFlag,
	{unix.SOL_IPV6, unix.IPV6_RECVHOPLIMIT}:   keptFlag,
	{unix.SOL_IPV6, unix.IPV6_DONTFRAG}:       keptFlag,
	{unix.SOL_IPV6, unix.IPV6_TCLASS}:         keptNumber,
	{unix.SOL_IPV6, unix.IPV6_UNICAST_HOPS}:   {initial: 64, least: -1, most: 255},
	{unix.SOL_IPV6, unix.IPV6_MTU_DISCOVER}:   {initial: unix.IPV6_PMTUDISC_WANT},
	{unix.SOL_IPV6, unix.IPV6_MULTICAST_HOPS}: {initial: 1},
	{unix.SOL_IPV6, unix.IPV6_MULTICAST_LOOP}: {initial: 1, isFlag: true},
}

// option returns the value of one of intOptions.
func (s *socketBase) option(level, name int32) int32 {
	key := optionKey{level, name}
	for _, o := range s.options {
		if o.optionKey == key {
			return o.value
		}
	}
	return intOptions[key].initial
}

func (s *socketBase) keepOption(key optionKey, value int32) {
	for i := range s.options {
		if s.options[i].optionKey == key {
			s.options[i].value = value
			return
		}
	}
	if s.options == nil {
		s.options = make([]optionValue, 0, 6) // package net sets that many
	}
	s.options = append(s.options, optionValue{key, value})
}

// hasLevel reports whether the socket has the protocol that options of a level are for.
func (s *socketBase) hasLevel(level int32) bool {
	switch level {
	case unix.SOL_SOCKET:
		return true
	case unix.SOL_IP:
		return s.family == unix.AF_INET || s.family == unix.AF_INET6
	case unix.SOL_IPV6:
		return s.family == unix.AF_INET6
	}
	return s.family != unix.AF_NETLINK && int(level) == s.protocol
}

func setIntOption(s socket, key optionKey, value int32) error {
	o, known := intOptions[key]
	inet, _ := s.(*inetSocket)
	switch {
	case !known:
		return syscall.ENOPROTOOPT
	case o.most != 0 && (value < o.least || value > o.most):
		return syscall.EINVAL
	case key == optionKey{unix.SOL_IPV6, unix.IPV6_V6ONLY} && inet.net.Local().Port() != 0:
		return syscall.EINVAL
	case o.isFlag && value != 0:
		value = 1
	case key == optionKey{unix.SOL_SOCKET, unix.SO_SNDBUF}:
		value = bufferSize(value, minSendBuffer)
	case key == optionKey{unix.SOL_SOCKET, unix.SO_RCVBUF}:
		value = bufferSize(value, minReceiveBuffer)
	}
	s.base().keepOption(key, value)
	if inet != nil && o.apply != nil {
		o.apply(&inet.net.Options, value)
		inet.net.Reconfigure()
	}
	return nil
}

// bufferSize doubles what was asked for, as Linux does to allow for its overhead.
func bufferSize(asked, least int32) int32 {
	return max(2*int32(min(uint32(asked), maxSocketBuffer)), least)
}
