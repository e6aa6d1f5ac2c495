//go:build linux && (amd64 || arm64)

package linux

import (
	"cmp"
	"encoding/binary"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// segmentSize is what Ethernet leaves for TCP's data, with timestamps.
const segmentSize = 1448

// encode returns a struct of fixed size as the kernel lays it out.
func encode[T any](value T) []byte {
	b, _ := binary.Append(nil, binary.NativeEndian, value) // It fails only for a type of no fixed size.
	return b
}

func sysSetsockopt(c *call, s socket) (int, error) {
	key, base := optionKey{int32(c.int(1)), int32(c.int(2))}, s.base()
	if c.int(4) < 0 {
		return 0, syscall.EINVAL
	}
	value := array[byte](c, 3, c.int(4))
	switch {
	case !base.hasLevel(key.level) && base.family == unix.AF_UNIX:
		return 0, syscall.EOPNOTSUPP
	case !base.hasLevel(key.level):
		return 0, syscall.ENOPROTOOPT
	}
	switch key {
	case optionKey{unix.SOL_SOCKET, unix.SO_LINGER}:
		return 0, setLinger(s, value)
	case optionKey{unix.SOL_SOCKET, unix.SO_RCVTIMEO}:
		return 0, setTimeout(&base.readTimeout, value)
	case optionKey{unix.SOL_SOCKET, unix.SO_SNDTIMEO}:
		return 0, setTimeout(&base.writeTimeout, value)
	case optionKey{unix.SOL_SOCKET, unix.SO_SNDBUFFORCE}:
		key.name = unix.SO_SNDBUF
	case optionKey{unix.SOL_SOCKET, unix.SO_RCVBUFFORCE}:
		key.name = unix.SO_RCVBUF
	case optionKey{unix.SOL_TCP, unix.TCP_CONGESTION}:
		return 0, nil
	case optionKey{unix.SOL_IP, unix.IP_ADD_MEMBERSHIP}, optionKey{unix.SOL_IPV6, unix.IPV6_JOIN_GROUP},
		optionKey{unix.SOL_IP, unix.MCAST_JOIN_GROUP}, optionKey{unix.SOL_IPV6, unix.MCAST_JOIN_GROUP}:
		return 0, syscall.ENODEV // no interface has multicast
	}
	switch {
	case len(value) >= 4:
		return 0, setIntOption(s, key, int32(binary.NativeEndian.Uint32(value)))
	case len(value) > 0 && key.level == unix.SOL_IP:
		return 0, setIntOption(s, key, int32(value[0]))
	}
	return 0, syscall.EINVAL
}

func setLinger(s socket, value []byte) error {
	if len(value) < syscall.SizeofLinger {
		return syscall.EINVAL
	}
	linger := &s.base().linger
	linger.Onoff = int32(min(binary.NativeEndian.Uint32(value), 1))
	if linger.Onoff != 0 {
		linger.Linger = int32(min(binary.NativeEndian.Uint32(value[4:]), 1<<31-1))
	}
	if inet, ok := s.(*inetSocket); ok {
		inet.net.ResetOnClose = *linger == syscall.Linger{Onoff: 1}
	}
	return nil
}

func setTimeout(timeout *time.Duration, timeval []byte) error {
	if len(timeval) < 16 {
		return syscall.EINVAL
	}
	whole, micro := int64(binary.NativeEndian.Uint64(timeval)), int64(binary.NativeEndian.Uint64(timeval[8:]))
	switch {
	case micro < 0 || micro >= 1e6:
		return syscall.EDOM
	case whole < 0:
		*timeout = 1 // it has passed
	default:
		*timeout = seconds(int32(min(whole, 1<<31-1))) + time.Duration(micro)*time.Microsecond
	}
	return nil
}

func sysGetsockopt(c *call, s socket) (int, error) {
	key, size, base := optionKey{int32(c.int(1)), int32(c.int(2))}, required[int32](c, 4), s.base()
	switch {
	case *size < 0:
		return 0, syscall.EINVAL
	case !base.hasLevel(key.level) && (base.family == unix.AF_UNIX || base.family == unix.AF_INET):
		return 0, syscall.EOPNOTSUPP
	case !base.hasLevel(key.level):
		return 0, syscall.ENOPROTOOPT
	}
	value := structOption(s, key)
	var word [4]byte
	if value == nil {
		number, known := numberOption(s, key)
		if !known {
			return 0, syscall.ENOPROTOOPT
		}
		value = binary.NativeEndian.AppendUint32(word[:0], uint32(number))
	}
	*size = int32(copy(array[byte](c, 3, min(int(*size), len(value))), value))
	return 0, nil
}

func numberOption(s socket, key optionKey) (value int, known bool) {
	base := s.base()
	inet, _ := s.(*inetSocket)
	if key.level == unix.SOL_SOCKET {
		switch key.name {
		case unix.SO_ERROR:
			return int(s.takeError()), true
		case unix.SO_TYPE:
			return base.style, true
		case unix.SO_DOMAIN:
			return base.family, true
		case unix.SO_PROTOCOL:
			return base.protocol, true
		case unix.SO_RCVLOWAT, unix.SO_SNDLOWAT:
			return 1, true
		case unix.SO_ACCEPTCONN:
			return oneIf(s.listening()), true
		}
	}
	switch {
	case inet == nil:
	case key == optionKey{unix.SOL_IPV6, unix.IPV6_V6ONLY}:
		return oneIf(inet.net.V6Only), true
	case key == optionKey{unix.SOL_SOCKET, unix.SO_SNDBUF}:
		send, _ := inet.net.Buffers()
		return send, true
	case key == optionKey{unix.SOL_SOCKET, unix.SO_RCVBUF}:
		_, receive := inet.net.Buffers()
		return receive, true
	}
	_, known = intOptions[key]
	return int(base.option(key.level, key.name)), known
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// structOption returns nil unless the option is served and is not an int.
func structOption(s socket, key optionKey) []byte {
	switch base := s.base(); key {
	case optionKey{unix.SOL_SOCKET, unix.SO_LINGER}:
		return encode(base.linger)
	case optionKey{unix.SOL_SOCKET, unix.SO_RCVTIMEO}:
		return encode(syscall.NsecToTimeval(int64(base.readTimeout)))
	case optionKey{unix.SOL_SOCKET, unix.SO_SNDTIMEO}:
		return encode(syscall.NsecToTimeval(int64(base.writeTimeout)))
	case optionKey{unix.SOL_SOCKET, unix.SO_PEERCRED}:
		if local, ok := s.(*unixSocket); ok {
			return encode(cmp.Or(local.peer, local).maker)
		}
		return encode(syscall.Ucred{Uid: ^uint32(0), Gid: ^uint32(0)})
	case optionKey{unix.SOL_TCP, unix.TCP_CONGESTION}:
		return append([]byte("cubic"), make([]byte, 11)...)
	case optionKey{unix.SOL_TCP, unix.TCP_INFO}:
		return encode(s.(*inetSocket).tcpInfo())
	}
	return nil
}

// tcpInfo shows a path with no congestion.
func (s *inetSocket) tcpInfo() syscall.TCPInfo {
	info := s.net.Info()
	heard := uint32(info.SinceHeard.Milliseconds())
	return syscall.TCPInfo{
		State: uint8(info.State), Retransmits: uint8(info.Retransmits), Backoff: uint8(info.Retransmits), Probes: uint8(info.Probes),
		Rto: uint32(info.Timeout.Microseconds()), Rtt: uint32(info.RoundTrip.Microseconds()), Rttvar: uint32(info.RoundTrip.Microseconds() / 4),
		Snd_mss: segmentSize, Rcv_mss: segmentSize, Advmss: segmentSize, Pmtu: ethernetMTU, Snd_cwnd: 10, Snd_ssthresh: 1<<31 - 1, Reordering: 3,
		Unacked: uint32((s.net.Unacknowledged() + segmentSize - 1) / segmentSize), Last_data_recv: heard, Last_ack_recv: heard,
	}
}
